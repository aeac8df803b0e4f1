import json

import flexor
import numpy as np
import pytest
import scenes
from maya import _graph, cmds
from numpy.testing import assert_allclose
from scenes import place, world

TARGET = (45, 125, 25)


def mannequin():
    skeleton = flexor.Document.open("demo:mannequin").skeleton
    cmds.createNode("transform", name="group")
    paths = scenes.character(skeleton, scenes.moved(scale=100), parent="group")
    return "|".join(paths[skeleton.index("Hand.L")].split("|")[:3])


def test_only_the_limbs_own_pose_is_keyable_and_the_shape_is_selected(maya):
    shape = scenes.arm()
    keyable = cmds.listAttr(shape, keyable=True)
    assert {"space", "path", "goalX", "elbowRotateZ", "wristLength"} <= set(keyable)
    assert not {"roll", "kneeRotateZ", "restMatrix", "localPositionX"} & set(keyable)
    assert cmds.listAttr("arm_L_limb", keyable=True) == []
    assert not cmds.getAttr("arm_L_limb.translateX", settable=True)
    assert cmds.ls(selection=True, long=True) == [shape]


def test_one_joint_builds_the_limbs_under_it_and_chosen_joints_keep_what_was_found():
    mannequin()
    assert cmds.flexorBuild("UpperArm_R") == ["|arm_R_limb|arm_R_limbShape"]
    assert cmds.flexorBuild("Hand_L", "UpperArm_L", "Forearm_L") == ["|arm_L_limb|arm_L_limbShape"]


@pytest.mark.parametrize(
    ("name", "role", "side"),
    [("strut", "leg", "left"), ("strut.R", "leg", "right"), ("arm", "arm", "left")],
)
def test_a_limb_stays_what_it_was_found_to_be_unless_its_name_says_otherwise(name, role, side):
    mannequin()
    (shape,) = cmds.flexorBuild("Thigh_L", name=name)
    fields = json.loads(cmds.getAttr(f"{shape}.setup"))["fields"]
    assert (fields["role"], fields["side"]) == (role, side)
    assert ("roll" in cmds.listAttr(shape, keyable=True)) == (role == "leg")


def test_feet_go_with_the_group_that_holds_the_skeleton():
    cmds.flexorBuild(mannequin())
    before = place("Foot_L")
    cmds.setAttr("group.translate", 300, 20, 0)
    assert_allclose(place("Foot_L") - before, (300, 20, 0), atol=1e-3)


def test_a_rig_file_corrects_what_was_found(tmp_path):
    file = tmp_path / "rig.toml"
    file.write_text('[components."leg.L"]\nball = ""\n[components."arm.R"]\nbones = []\n')
    assert len(cmds.flexorBuild(mannequin(), rigFile=str(file))) == 3
    assert cmds.getAttr("Toes_L.rotateX", settable=True)
    assert not cmds.getAttr("Toes_R.rotateX", settable=True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[components."leg.L"]\nball = "Nose"', "Nose"),
        ("version = 99", "99"),
        ("[rest.Shin_L]\nposition = [0, 1, 0]", "rest"),
    ],
)
def test_a_bad_rig_file_is_named(tmp_path, text, words):
    file = tmp_path / "hero.toml"
    file.write_text(text)
    with pytest.raises(RuntimeError, match=rf"hero\.toml.*{words}"):
        cmds.flexorBuild(mannequin(), rigFile=str(file))


def test_a_build_that_fails_at_its_last_limb_leaves_nothing(maya):
    top = mannequin()
    cmds.setAttr("Hand_R.rotateY", lock=True)
    before = scenes.snapshot(maya)
    with pytest.raises(RuntimeError, match=r"Hand_R\.rotateY is locked"):
        cmds.flexorBuild(top)
    assert scenes.snapshot(maya) == before


@pytest.mark.parametrize(
    ("nodes", "flags", "words"),
    [
        ((), {}, "select the top joint"),
        (("chest",), {}, "no limb was found under chest"),
        (("shoulder", "elbow"), {}, "3 to 6 joints, not 2"),
        (("shoulder", "elbow", "thumb"), {}, "thumb is not below elbow"),
        (("shoulder", "elbow", "stray"), {}, "different skeletons"),
        (("elbow", "wrist", "hand"), {}, "in the same place"),
        (("shoulder", "elbow", "nobody"), {}, "no nodes are called 'nobody'"),
        (("shoulder", "elbow", "wrist"), {"mixing": "both"}, "both"),
        (("shoulder", "elbow", "wrist"), {"rigFile": "absent.toml"}, "absent.toml"),
    ],
)
def test_a_bad_build_says_why_and_changes_nothing(maya, nodes, flags, words):
    scenes.arm_joints()
    scenes.joint("hand", "wrist", scenes.ARM["wrist"])
    scenes.joint("thumb", "shoulder", (0, 0, 0))
    scenes.joint("stray", None, (0, 0, 0))
    before = scenes.snapshot(maya)
    with pytest.raises(RuntimeError, match=words):
        cmds.flexorBuild(*nodes, **flags)
    assert scenes.snapshot(maya) == before


@pytest.mark.parametrize("name", ['3 "wings"; é', "parent", "root"])
def test_any_name_makes_a_node_and_stays_text(name):
    scenes.arm_joints()
    cmds.flexorBuild("shoulder", "elbow", "wrist", name=name)
    cmds.flexorEdit(moveTo=TARGET, keyPose=True)
    assert_allclose(place("wrist"), TARGET, atol=1e-3)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({}, "give one of"),
        ({"handle": "knee"}, "no handle 'knee'; it has shoulder, elbow, wrist, pole"),
        ({"handle": "elbow", "moveBy": (1, 0, 0)}, "move"),
        ({"moveBy": (1, 0, 0), "reset": True}, "a command each"),
        ({"moveBy": (float("nan"), 0, 0)}, "finite"),
        ({"setValue": ("roll", 1)}, "no attribute 'roll'"),
        ({"setValue": ("path", 2)}, "from 0 to 1"),
        ({"space": "hips"}, "no space"),
        ({"follow": "wrist"}, "moves with the limb"),
        ({"controlMesh": "chest"}, "0 meshes"),
        ({"moveBy": (0, 5, 0)}, "goalY would change, but is locked"),
    ],
)
def test_a_bad_edit_says_why_and_changes_nothing(maya, flags, words):
    shape = scenes.arm()
    cmds.setAttr(f"{shape}.goalY", lock=True)
    before = scenes.snapshot(maya)
    with pytest.raises(RuntimeError, match=words):
        cmds.flexorEdit(**flags)
    assert scenes.snapshot(maya) == before
    assert cmds.getAttr(f"{shape}.activeHandle") == ""


def test_an_edit_writes_both_descriptions_so_that_path_moves_nothing():
    shape = scenes.arm()
    cmds.flexorEdit("arm_L_limb", moveTo=TARGET)
    cmds.flexorEdit(handle="shoulder", rotateBy=(0, 1, 0, 25))
    before = [world("elbow"), world("wrist")]
    cmds.setAttr(f"{shape}.path", 1)
    assert_allclose([world("elbow"), world("wrist")], before, atol=1e-3)
    cmds.flexorEdit(reset=True)
    assert_allclose(place("wrist"), scenes.ARM["wrist"], atol=1e-3)


def test_keying_a_planted_leg_brings_its_fk_into_step_with_where_the_hips_are():
    top = mannequin()
    (leg,) = cmds.flexorBuild("Thigh_L")
    hips = "|".join(cmds.ls("Thigh_L", long=True)[0].split("|")[:-1])
    planted = place("Foot_L")
    assert hips != top
    scenes.carry(hips, world(hips) @ scenes.moved(by=(3, -15, 0)))
    cmds.flexorEdit(keyPose=True)
    cmds.setAttr(f"{leg}.path", 0)
    assert_allclose(place("Foot_L"), planted, atol=1e-2)


def test_a_foot_that_hangs_elsewhere_leaves_its_leg_out_with_a_warning(maya, tmp_path):
    top, file = mannequin(), tmp_path / "rig.toml"
    scenes.joint("LooseFoot", top, place("Foot_L"))
    file.write_text('[components."leg.L"]\nbones = ["Thigh_L", "Shin_L", "LooseFoot"]\n')
    assert len(cmds.flexorBuild(top, rigFile=str(file))) == 3
    assert maya.messages == ["Warning: leg.L is left out: LooseFoot is not below Shin_L"]


@pytest.mark.parametrize("bones", ['"Thigh_L", "Shin_L"', '"Thigh_L"'])
def test_a_leg_with_no_foot_bone_is_built_and_ends_at_its_tip(tmp_path, bones):
    mannequin()
    file, hip, ankle = tmp_path / "rig.toml", place("Thigh_L"), place("Foot_L")
    tip = [float(number) for number in ankle]
    file.write_text(f'[components."leg.L"]\nbones = [{bones}]\ntwist_bones = []\ntip = {tip}\n')
    (shape,) = cmds.flexorBuild("Thigh_L", rigFile=str(file))
    assert not {"roll", "orientX"} & set(cmds.listAttr(shape, keyable=True))
    ahead = hip + np.array([0, 0, np.linalg.norm(ankle - hip)])
    cmds.flexorEdit(moveTo=tuple(ahead))
    assert_allclose(place("Foot_L"), ahead, atol=1e-2)


def test_a_target_out_of_reach_warns_in_working_units(maya):
    scenes.arm()
    cmds.currentUnit(linear="m", angle="deg")
    cmds.flexorEdit(moveTo=(1.2, 1.4, 0))
    short = (100 - np.hypot(30, 4) - np.hypot(25, 4)) / 100
    assert maya.messages == [f"Warning: arm.L.wrist falls short by {short:.4g}"]


def test_spaces_switch_without_a_jump_and_then_lead():
    shape = scenes.arm()
    for prop in ("cup", "door"):
        cmds.createNode("transform", name=prop)
    cmds.flexorEdit(moveTo=TARGET)
    steps = [("follow", "cup", "cup"), ("follow", "door", "door"), ("space", "parent", "chest")]
    for flag, value, leader in [*steps, ("follow", "cup", "cup"), ("space", "world", None)]:
        before = world("wrist")
        cmds.flexorEdit(**{flag: value})
        assert_allclose(world("wrist"), before, atol=1e-3)
        old = world(leader) if leader else None
        for node in ("cup", "door", "chest"):
            scenes.carry(node, world(node) @ scenes.moved((0, len(node), 0), (len(node) / 3, 1, 0)))
        since = np.linalg.inv(old) @ world(leader) if leader else np.eye(4)
        assert_allclose(world("wrist"), before @ since, atol=1e-3)
    assert _graph.find(shape).indices("spaceMatrix") == [2, 3]


def test_utility_nodes_may_feed_the_joints_and_read_the_limb():
    scenes.arm_joints()
    cmds.createNode("utility", name="utility")
    cmds.createNode("joint", name="finger", parent="wrist")
    cmds.connectAttr("utility.output", "finger.inverseScale")
    (shape,) = cmds.flexorBuild("shoulder", "elbow", "wrist", name="arm.L")
    cmds.connectAttr(f"{shape}.outTranslate[0]", "utility.input")
    cmds.flexorEdit(moveTo=TARGET)
    cmds.flexorEdit(follow=cmds.createNode("transform", name="cup"))
    cmds.setAttr("cup.translateY", 3)
    assert_allclose(place("wrist"), np.add(TARGET, (0, 3, 0)), atol=1e-3)


def test_auto_key_keys_the_whole_pose_of_a_keyed_limb_in_the_same_undo_step():
    shape = scenes.arm()
    node = _graph.find(shape)
    cmds.autoKeyframe(state=True)
    cmds.flexorEdit(moveBy=(-1, 0, 0))
    assert not node.keys
    cmds.flexorEdit(keyPose=True)
    cmds.currentTime(9)
    cmds.flexorEdit(moveTo=TARGET)
    assert {name for name in node.keys if 9 in node.keys[name]} == set(
        cmds.listAttr(shape, keyable=True)
    )
    cmds.undo()
    assert not any(9 in curve for curve in node.keys.values())


def test_auto_key_keys_only_the_side_of_a_layered_limb_that_was_touched():
    shape = scenes.arm(mix="fk-on-ik")
    cmds.flexorEdit(keyPose=True)
    cmds.autoKeyframe(state=True)
    cmds.currentTime(9)
    cmds.flexorEdit(handle="elbow", rotateBy=(0, 1, 0, -30))
    keys = _graph.find(shape).keys
    assert 9 in keys["shoulderRotateX"] and 9 not in keys["goalX"]


def test_with_no_window_there_is_no_tool(maya, monkeypatch):
    path = maya.plugins["flexorMaya"]["__file__"]
    cmds.unloadPlugin("flexorMaya")
    monkeypatch.setattr(maya, "batch", True)
    cmds.loadPlugin(path, quiet=True)
    assert set(maya.commands) == {"flexorBuild", "flexorEdit"}
    cmds.unloadPlugin("flexorMaya")
