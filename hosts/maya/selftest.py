"""Tests the plug-in in a real Maya, with no window: `mayapy selftest.py`."""

import math
import site
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import maya.cmds
import maya.standalone

HERE = Path(__file__).resolve().parent
# No stub package knows a plug-in's commands.
cmds: Any = maya.cmds

# Each joint's parent, translate, jointOrient in degrees and rotateOrder.
JOINTS = {
    "hips": ("", (0, 100, 0), (0, 0, 0), 0),
    "shoulder": ("hips", (20, 45, 0), (0, 10, 0), 1),
    "elbow": ("shoulder", (30, 0, 0), (0, -20, 0), 2),
    "wrist": ("elbow", (25, 0, 0), (30, 0, 0), 3),
    "hip": ("hips", (10, -5, 0), (-10, 0, 0), 4),
    "knee": ("hip", (0, -45, 0), (20, 0, 0), 5),
    "ankle": ("knee", (0, -42, 0), (-10, 0, 0), 0),
}
TARGET = (45.0, 130.0, 25.0)


def world(joint: str) -> list[float]:
    return list(cmds.getAttr(f"{joint}.worldMatrix[0]"))


def place(joint: str) -> list[float]:
    """In centimetres, whatever the working unit."""
    return world(joint)[12:15]


class SelfTest(unittest.TestCase):
    def setUp(self) -> None:
        cmds.file(new=True, force=True)
        cmds.loadPlugin(str(HERE / "plug-ins" / "flexorMaya.py"), quiet=True)
        cmds.currentUnit(linear="cm", angle="deg")
        cmds.undoInfo(state=True, infinity=True)
        for name, (parent, translate, orient, order) in JOINTS.items():
            cmds.createNode("joint", name=name, **({"parent": parent} if parent else {}))
            cmds.setAttr(f"{name}.translate", *translate)
            cmds.setAttr(f"{name}.jointOrient", *orient)
            cmds.setAttr(f"{name}.rotateOrder", order)
            if parent and not cmds.isConnected(f"{parent}.scale", f"{name}.inverseScale"):
                cmds.connectAttr(f"{parent}.scale", f"{name}.inverseScale")
        cmds.setAttr("elbow.rotateAxis", 5, 6, 7)
        self.rest = {name: world(name) for name in JOINTS}
        (self.leg,) = cmds.flexorBuild("hip", "knee", "ankle", name="leg.L")
        cmds.select("shoulder", "elbow", "wrist")
        (self.arm,) = cmds.flexorBuild(name="arm.L")

    def near(self, found: Any, wanted: Any) -> None:
        self.assertLess(math.dist(found, wanted), 2e-3, f"{found} is not {wanted}")

    def assert_at_rest(self) -> None:
        for name, matrix in self.rest.items():
            self.near(world(name), matrix)

    def test_building_moves_nothing(self) -> None:
        self.assert_at_rest()
        self.near(cmds.getAttr("elbow.rotate")[0], (0, 0, 0))

    def test_the_wrist_reaches_and_the_output_matrices_are_the_joints(self) -> None:
        cmds.flexorEdit(self.arm, handle="wrist", moveTo=TARGET)
        self.near(place("wrist"), TARGET)
        self.assertAlmostEqual(math.dist(place("shoulder"), place("elbow")), 30, places=2)
        for index, joint in enumerate(("shoulder", "elbow", "wrist")):
            self.near(cmds.getAttr(f"{self.arm}.outMatrix[{index}]"), world(joint))

    def test_the_inverse_rest_matrices_undo_the_rest_pose(self) -> None:
        inverse, rest = cmds.getAttr(f"{self.arm}.outRestInverseMatrix[1]"), self.rest["elbow"]
        origin = [sum(rest[12 + n] * inverse[4 * n + axis] for n in range(4)) for axis in range(3)]
        self.near(origin, (0, 0, 0))

    def test_edits_and_building_undo_and_redo(self) -> None:
        cmds.flexorEdit(self.arm, moveTo=TARGET)
        self.near(place("wrist"), TARGET)
        cmds.undo()
        self.assert_at_rest()
        cmds.undo()
        self.assertFalse(cmds.objExists(self.arm))
        self.assert_at_rest()
        cmds.redo()
        cmds.redo()
        self.near(place("wrist"), TARGET)

    def test_the_foot_stays_planted_as_the_hips_move(self) -> None:
        cmds.setAttr("hips.translate", 5, 85, 3)
        cmds.setAttr("hips.rotate", 10, 20, 5)
        self.near(world("ankle"), self.rest["ankle"])

    def test_the_hand_follows_a_prop_without_a_jump(self) -> None:
        cmds.createNode("transform", name="prop")
        cmds.flexorEdit(self.arm, moveTo=TARGET)
        cmds.flexorEdit(self.arm, follow="prop")
        self.near(place("wrist"), TARGET)
        cmds.setAttr("prop.translateY", 4)
        self.near(place("wrist"), (TARGET[0], TARGET[1] + 4, TARGET[2]))

    def test_set_key_keys_the_pose_and_path_one_plays_a_straight_line(self) -> None:
        cmds.flexorEdit(setValue=("path", 1))
        for frame, target in ((1, place("wrist")), (11, TARGET)):
            cmds.currentTime(frame)
            cmds.flexorEdit(moveTo=tuple(target))
            # What the S key runs.
            cmds.setKeyframe(breakdown=False, hierarchy="none", controlPoints=False, shape=False)
        middle = [(a + b) / 2 for a, b in zip(self.rest["wrist"][12:15], TARGET, strict=True)]
        for mode in ("off", "serial", "parallel"):
            cmds.evaluationManager(mode=mode)
            for frame, wanted in ((6, middle), (1, self.rest["wrist"][12:15]), (11, TARGET)):
                cmds.currentTime(frame)
                self.near(place("wrist"), wanted)

    def test_an_edit_on_a_keyed_limb_shows_and_keys(self) -> None:
        cmds.currentTime(1)
        cmds.flexorEdit(keyPose=True)
        cmds.currentTime(11)
        cmds.flexorEdit(moveTo=TARGET, keyPose=True)
        cmds.currentTime(1)
        self.assert_at_rest()
        cmds.currentTime(11)
        self.near(place("wrist"), TARGET)

    def test_flags_are_in_working_units(self) -> None:
        cmds.currentUnit(linear="m", angle="rad")
        cmds.flexorEdit(handle="shoulder", rotateBy=(0, 0, 1, -math.pi / 2))
        x, y, z = self.rest["wrist"][12:15]
        self.near(place("wrist"), (20 + (y - 145), 145 - (x - 20), z))
        cmds.flexorEdit(handle="wrist", moveTo=tuple(number / 100 for number in TARGET))
        self.near(place("wrist"), TARGET)

    def test_a_scene_reopens_with_its_pose_and_control_mesh(self) -> None:
        cmds.flexorEdit(self.arm, moveTo=TARGET)
        cmds.flexorEdit(self.arm, controlMesh=cmds.polyCube()[0])
        for name, kind in (("limbs.ma", "mayaAscii"), ("limbs.mb", "mayaBinary")):
            with tempfile.TemporaryDirectory() as folder:
                cmds.file(rename=str(Path(folder, name)))
                cmds.file(save=True, type=kind)
                cmds.file(new=True, force=True)
                cmds.file(str(Path(folder, name)), open=True, force=True)
            self.near(place("wrist"), TARGET)
            self.near(world("ankle"), self.rest["ankle"])
            self.assertIn("wrist", cmds.getAttr(f"{self.arm}.controlMeshes"))

    def test_the_plug_in_unloads(self) -> None:
        cmds.file(new=True, force=True)
        cmds.flushUndo()
        cmds.unloadPlugin("flexorMaya")
        self.assertFalse(cmds.pluginInfo("flexorMaya", query=True, loaded=True))


if __name__ == "__main__":
    sys.path.insert(0, str(HERE / "scripts"))
    site.addsitedir(str(HERE / "site-packages"))
    maya.standalone.initialize()
    passed = unittest.main(exit=False, verbosity=2).result.wasSuccessful()
    maya.standalone.uninitialize()
    sys.exit(not passed)
