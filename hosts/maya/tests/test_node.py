"""What the shape makes of its inputs."""

import json
from pathlib import Path

import numpy as np
import pytest
import scenes
from maya import _graph, cmds
from numpy.testing import assert_allclose
from scenes import place, world
from selftest import SelfTest  # noqa: F401

JOINTS = ("shoulder", "elbow", "wrist")
TARGET = np.array([45.0, 125.0, 25.0])


def assert_outputs_are_the_joints(shape):
    for index, joint in enumerate(JOINTS):
        assert_allclose(cmds.getAttr(f"{shape}.outMatrix[{index}]"), world(joint).flat, atol=1e-6)


def test_an_unposed_limb_gives_back_its_joints_own_channels():
    scenes.arm_joints(random=np.random.default_rng(5))
    cmds.setAttr("wrist.rotate", 400, 120, -200)
    cmds.setAttr("wrist.scale", 2, -3, 0.5)
    plugs = [f"{joint}.{name}" for joint in JOINTS for name in ("translate", "rotate", "scale")]
    before = list(map(cmds.getAttr, plugs))
    cmds.flexorBuild(*JOINTS)
    assert_allclose(list(map(cmds.getAttr, plugs)), before, atol=1e-8)


def test_angles_and_distances_are_typed_in_working_units():
    shape = scenes.arm()
    cmds.currentUnit(linear="m", angle="rad")
    cmds.setAttr(f"{shape}.elbowRotateZ", np.pi / 3)
    upper, lower = place("elbow") - place("shoulder"), place("wrist") - place("elbow")
    at_rest = np.arctan(4 / 30) + np.arctan(4 / 25)
    cosine = upper @ lower / np.linalg.norm(upper) / np.linalg.norm(lower)
    assert np.arccos(cosine) == pytest.approx(at_rest + np.pi / 3, abs=1e-5)
    cmds.setAttr(f"{shape}.path", 1)
    cmds.setAttr(f"{shape}.goalX", -0.2)
    assert_allclose(place("wrist"), (55, 140, 0), atol=1e-3)


@pytest.mark.parametrize("compensates", [True, False])
@pytest.mark.parametrize("scale", [(3, 3, 3), (-1, 1, 1), (0.01, 0.01, 0.01)])
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_group_carries_the_pose_whatever_its_scale(scale, compensates, when):
    cmds.createNode("transform", name="group")
    scenes.arm_joints("group", random=np.random.default_rng(2), compensates=compensates)
    if when == "before":
        cmds.setAttr("group.scale", *scale)
    shape = cmds.flexorBuild(*JOINTS, name="arm.L")[0]
    cmds.setAttr("group.scale", *scale)
    cmds.setAttr("group.rotate", 20, 30, 40)
    target = ([*TARGET, 1] @ world("group"))[:3]
    cmds.flexorEdit(moveTo=target)
    assert_allclose(place("wrist"), target, atol=1e-3 * abs(scale[0]))
    assert_allclose(cmds.getAttr("shoulder.scale"), [(1, 1, 1)], atol=1e-5)
    assert_outputs_are_the_joints(shape)


@pytest.mark.parametrize("compensates", [True, False])
def test_a_scaled_parent_joint_reaches_the_limb_as_it_would_plain_joints(compensates):
    scenes.arm_joints(compensates=compensates)
    cmds.setAttr("chest.scale", 1.5, 2, 0.8)
    plain = [world(joint) for joint in JOINTS]
    cmds.setAttr("chest.scale", 1, 1, 1)
    shape = cmds.flexorBuild(*JOINTS, name="arm.L")[0]
    cmds.setAttr("chest.scale", 1.5, 2, 0.8)
    assert_allclose([world(joint) for joint in JOINTS], plain, atol=1e-4)
    cmds.flexorEdit(moveTo=TARGET)
    assert_allclose(place("wrist"), TARGET, atol=1e-3)
    assert_outputs_are_the_joints(shape)


@pytest.mark.parametrize("compensates", [True, False])
def test_thickness_scales_a_joint_and_neither_moves_nor_turns_any(compensates):
    shape = scenes.arm(compensates=compensates)
    cmds.flexorEdit(moveTo=TARGET)
    before = [place(joint) for joint in JOINTS]
    angles = [cmds.getAttr(f"{joint}.rotate") for joint in JOINTS]
    cmds.flexorEdit(handle="shoulder", scaleBy=(1, 2, 2))
    assert_allclose([cmds.getAttr(f"{joint}.rotate") for joint in JOINTS], angles, atol=1e-2)
    assert_allclose([place(joint) for joint in JOINTS], before, atol=1e-3)
    assert cmds.getAttr("shoulder.scale")[0][1] == pytest.approx(2, abs=1e-4)
    assert_outputs_are_the_joints(shape)


def test_plain_transforms_may_lie_above_and_between_the_joints():
    parent = scenes.joint("chest", None, scenes.ARM["chest"])
    for name in JOINTS:
        parent = cmds.createNode("transform", name=f"{name}Offset", parent=parent)
        cmds.setAttr(f"{parent}.rotate", 10, 50, -30)
        cmds.setAttr(f"{parent}.translate", 1, 2, 3)
        parent = scenes.joint(name, parent, scenes.ARM[name])
    shape = cmds.flexorBuild(*JOINTS)[0]
    cmds.setAttr("shoulderOffset.translateX", 4)
    assert_allclose(place("wrist"), (78, 140, 0), atol=1e-4)
    cmds.flexorEdit(moveTo=TARGET)
    assert_allclose(place("wrist"), TARGET, atol=1e-3)
    assert_outputs_are_the_joints(shape)


def test_a_connected_rest_matrix_moves_the_joint_and_its_inverse_so_that_the_skin_stays():
    shape = scenes.arm()
    cmds.createNode("transform", name="guide")
    cmds.connectAttr("guide.worldMatrix[0]", f"{shape}.restMatrix[1]")
    for at in ((50, 140, -4), (42, 143, -9)):
        cmds.setAttr("guide.translate", *at)
        assert_allclose([place("elbow"), place("wrist")], [at, scenes.ARM["wrist"]], atol=1e-6)
        inverse = np.reshape(cmds.getAttr(f"{shape}.outRestInverseMatrix[1]"), (4, 4))
        assert_allclose(inverse @ world("elbow"), np.eye(4), atol=1e-6)


def test_a_curve_that_overshoots_is_clamped():
    shape = scenes.arm()
    cmds.setAttr(f"{shape}.goalX", -20)
    cmds.setAttr(f"{shape}.path", 1.3)
    assert_allclose(place("wrist"), (55, 140, 0), atol=1e-3)


@pytest.mark.parametrize(
    ("plug", "value", "words"),
    [
        ("chest.scaleY", 0.0, "`parentWorldMatrix` is scaled to nothing"),
        ("arm_L_limbShape.goalX", float("nan"), "goal.x"),
    ],
)
def test_inputs_that_give_no_pose_hold_the_rest_pose_and_say_why_once(maya, plug, value, words):
    shape = scenes.arm()
    cmds.flexorEdit(moveTo=TARGET)
    old = cmds.getAttr(plug)
    cmds.setAttr("chest.segmentScaleCompensate", False)
    cmds.setAttr(plug, value)
    for frame in range(2):
        cmds.setAttr(f"{shape}.poleX", frame)
        assert_allclose(cmds.getAttr("elbow.rotate"), [(0, 0, 0)], atol=1e-9)
    (message,) = maya.messages
    assert "arm_L_limbShape" in message and words in message
    cmds.setAttr(plug, old)
    assert_allclose(place("wrist"), TARGET, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: json.dumps({**json.loads(text), "version": 2}), "format version 2"),
        (lambda text: text[:40], "damaged"),
        (lambda text: json.dumps({**json.loads(text), "joints": []}), "damaged"),
        (lambda text: json.dumps({**json.loads(text), "middle": None}), "damaged"),
        (lambda text: text.replace('"rotate_order": 0', '"rotate_order": 9'), "damaged"),
        (lambda text: text.replace('"parent": 1', '"parent": 7'), "damaged"),
        (lambda text: "", "empty"),
    ],
)
def test_a_newer_or_damaged_setup_is_refused_by_name_and_kept(maya, change, words):
    shape = scenes.arm()
    text = change(cmds.getAttr(f"{shape}.setup"))
    cmds.setAttr(f"{shape}.setup", text)
    assert np.isfinite(world("wrist")).all()
    assert words in maya.messages[0] and "arm_L_limbShape: `setup`" in maya.messages[0]
    with pytest.raises(RuntimeError, match=words):
        cmds.flexorEdit(reset=True)
    assert cmds.getAttr(f"{shape}.setup") == text


def test_the_attributes_of_a_version_1_scene_give_the_pose_that_they_did():
    stored = json.loads(Path(__file__).with_name("version-1.json").read_text())
    shape = cmds.createNode("flexorLimb", name="limb")
    for name, value in stored["inputs"].items():
        cmds.setAttr(f"{shape}.{name}", value, type="matrix" if "Matrix" in name else None)
    for name, wanted in stored["outputs"].items():
        assert_allclose(np.ravel(cmds.getAttr(f"{shape}.{name}")), wanted, atol=2e-3)


def test_the_box_to_frame_holds_the_handles():
    shape = scenes.arm()
    box = np.array(_graph.find(shape).user.boundingBox())
    assert_allclose([box[:, 0].min(), box[:, 0].max()], (20, 75), atol=1e-3)
