"""Armatures as people have them."""

import math

import bpy
import pytest
from mathutils import Euler, Matrix, Vector
from scene import CHARACTERS, activate, addon, edit, farthest, joint, joints, load, problems, rig

NEAR = 3e-5
WRIST = Vector((0.25, -0.3, 1.1))


def pose(obj, place=None):
    """Turns, moves and stretches the mannequin that `place` has put in the world."""
    place = place or Matrix.Identity(4)
    axes = place.to_3x3()
    edit(obj, 0, "hips", move_by=axes @ Vector((0.03, 0, -0.15)))
    edit(obj, 0, "hips", rotate_by=(axes @ Vector((0, 0, 1)), 20))
    edit(obj, 0, "leg.L", set={"roll": 20})
    edit(obj, 0, "arm.L.elbow", scale_by=(1.2, 1, 1))
    edit(obj, 0, "arm.L.wrist", move_to=place @ WRIST)
    found = {name: place.inverted() @ at for name, at in joints(obj, 0).items()}
    assert (found["Hand.L"] - WRIST).length < NEAR
    return found


@pytest.fixture
def expected(armature, mannequin_file):
    """The pose on a second, plain mannequin, which stays in the scene."""
    found = pose(rig(load(mannequin_file)))
    activate(armature)
    return found


def in_centimetres_with_y_up(obj):
    change = Matrix.Rotation(-math.pi / 2, 4, "X") @ Matrix.Scale(100, 4)
    worlds = {child: child.matrix_world.copy() for child in obj.children}
    obj.data.transform(change)
    obj.data.update_tag()
    obj.matrix_world = change.inverted()
    for child, world in worlds.items():
        child.matrix_world = world


def with_rotation_modes(obj):
    modes = ["XYZ", "ZXY", "AXIS_ANGLE", "YZX"]
    for index, bone in enumerate(obj.pose.bones):
        bone.rotation_mode = modes[index % len(modes)]


def with_odd_inheritance(obj):
    for name in ("Hips", "UpperArm.L", "Hand.L", "Thigh.L", "Head"):
        bone = obj.data.bones[name]
        bone.use_inherit_rotation = bone.use_local_location = False
        bone.inherit_scale = "NONE"


def with_connected_bones(obj):
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("Forearm.L", "Hand.L", "Shin.L", "Foot.L", "Hips"):
        bone = obj.data.edit_bones[name]
        if bone.parent:
            bone.parent.tail, bone.use_connect = bone.head, True
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize(
    "change",
    [in_centimetres_with_y_up, with_rotation_modes, with_odd_inheritance, with_connected_bones],
)
def test_the_pose_and_its_bake_are_the_same(expected, armature, change):
    activate(armature)
    change(armature)
    rest = joints(armature)
    rig(armature)
    assert farthest(joints(armature), rest) < NEAR
    assert farthest(pose(armature), expected) < NEAR
    assert not problems()
    bpy.ops.flexor.bake(start=0, end=1)
    assert farthest(joints(armature, 1), expected) < NEAR


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "AXIS_ANGLE"])
def test_a_baked_spin_has_no_flip_between_frames(armature, mode):
    for bone in armature.pose.bones:
        bone.rotation_mode = mode
    rig(armature)
    bpy.context.scene.flexor.ease = "LINEAR"
    for frame in (0, 10, 20, 30):
        edit(armature, frame, "root", rotate_by=((0, 0, 1), 130))
    live = [joints(armature, frame + 0.5) for frame in range(30)]
    bpy.ops.flexor.bake()
    assert max(farthest(joints(armature, at + 0.5), own) for at, own in enumerate(live)) < 0.02


@pytest.mark.parametrize("rigged_first", [False, True])
def test_an_armature_that_is_moved_turned_and_scaled(expected, armature, rigged_first):
    if rigged_first:
        rig(armature)
    tilt = 0.4 if rigged_first else 0
    armature.matrix_world = place = Matrix.LocRotScale((3, -2, 1), Euler((tilt, 0, 2)), [2.5] * 3)
    if not rigged_first:
        rig(armature)
    assert farthest(pose(armature, place), expected) < NEAR


def test_rigging_adds_no_bone_or_constraint_and_keeps_a_stance(armature):
    armature.pose.bones["Forearm.L"].rotation_quaternion = Euler((0.5, 0, 0.3)).to_quaternion()
    before = joints(armature)
    rig(armature)
    assert joints(armature).keys() == before.keys()
    assert not any(bone.constraints for bone in armature.pose.bones)
    assert farthest(joints(armature, 5), before) < NEAR
    pose(armature)
    bpy.ops.flexor.remove()
    assert farthest(joints(armature, 0), before) < NEAR


def test_renaming_and_duplicating(figure):
    before = pose(figure)
    figure.name = 'The "hero"'
    figure.data.bones["Hand.L"].name = 'hand "é"'
    assert (joint(figure, 'hand "é"', 1) - WRIST).length < NEAR
    activate(figure)
    bpy.ops.object.duplicate()
    twin = bpy.context.object
    edit(twin, 0, "arm.L.wrist", move_by=(0, 0, 0.1))
    assert (joint(twin, 'hand "é"', 2) - WRIST - Vector((0, 0, 0.1))).length < NEAR
    assert (joint(figure, 'hand "é"', 2) - before["Hand.L"]).length < NEAR
    bpy.ops.flexor.rig()
    assert (joint(twin, 'hand "é"', 2) - WRIST - Vector((0, 0, 0.1))).length < NEAR


def test_editing_the_bones_asks_to_find_the_rig_again(figure):
    pose(figure)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.object.mode_set(mode="POSE")
    assert not problems()
    bpy.ops.object.mode_set(mode="EDIT")
    prop = figure.data.edit_bones.new("Cup")
    prop.head, prop.tail = (0.3, -0.3, 1), (0.3, -0.3, 1.1)
    prop.parent = figure.data.edit_bones["Root"]
    bpy.ops.object.mode_set(mode="POSE")
    assert problems() == ["The rest pose has changed since the rig was found"]
    bpy.ops.flexor.rig()
    assert not problems()
    assert (joint(figure, "Hand.L", 0) - WRIST).length < NEAR
    bpy.ops.flexor.pin(on="arm.L", until=5, bone="Cup")
    before = joints(figure)
    figure.pose.bones["Cup"].location.y = 0.05
    after = joints(figure)
    assert (after["Hand.L"] - before["Hand.L"] - Vector((0, 0, 0.05))).length < NEAR


def test_applying_the_transform_after_rigging_keeps_the_keys(armature):
    in_centimetres_with_y_up(armature)
    before = pose(rig(armature))
    activate(armature)
    bpy.ops.object.transform_apply()
    assert "rest pose has changed" in problems()[0]
    rig(armature)
    assert farthest(joints(armature, 1), before) < NEAR


@pytest.mark.parametrize("scale", [(1, 2, 1), (-1, 1, 1), (0, 0, 0)])
def test_a_scale_that_distorts_is_refused(armature, scale):
    armature.scale = scale
    with pytest.raises(RuntimeError, match="Apply > Scale"):
        bpy.ops.flexor.rig()
    assert not armature.flexor.stored


def test_what_is_no_figure_needs_a_rig_file():
    obj = load(CHARACTERS / "gltf/RiggedSimple.glb")
    with pytest.raises(RuntimeError, match="No figure was found"):
        bpy.ops.flexor.rig()
    obj.flexor.rig_file = text = bpy.data.texts.new("rig.toml")
    text.from_string(f'[components.{"long" * 20}]\nkind = "chain"\nbones = ["Bone", "Bone.002"]')
    with pytest.raises(RuntimeError, match=r'rig file "rig\.toml".*Bone\.002'):
        bpy.ops.flexor.rig()
    text.from_string(text.as_string().replace("002", "001"))
    rig(obj)
    before = joints(obj)
    edit(obj, 0, f"{'long' * 20}.1", rotate_by=((1, 1, 0), 90))
    assert farthest(joints(obj, 1), before) > 1


def test_constraints_and_bad_properties_are_named(figure):
    figure.pose.bones["Hand.L"].constraints.new("LIMIT_ROTATION")
    figure["arm.L.goal"] = [0, math.nan, 0]
    figure.update_tag()
    joints(figure)
    constraint, bad = problems()
    assert '"Hand.L"' in constraint and '"arm.L.goal"' in bad


def test_a_control_shape_stays_where_its_mesh_was_and_outlives_it(figure):
    pose(figure)
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.mesh.primitive_cone_add(vertices=5, radius1=0.1, depth=0.2, location=WRIST)
    cone = bpy.context.object
    corners = [cone.matrix_world @ vertex.co for vertex in cone.data.vertices]
    activate(figure)
    figure.flexor.handle = "arm.L.wrist"
    bpy.ops.flexor.shape(source=cone.name)
    bpy.data.objects.remove(cone)
    bpy.ops.flexor.rig()

    def shown():
        rigged = addon("rigged").Rigged(figure)
        place = rigged.to_world @ Matrix(rigged.posed(0).handle("arm.L.wrist").matrix)
        return [place @ Vector(point) for point in rigged.built.rig.shape("arm.L.wrist").points]

    assert len(shown()) == len(corners)
    assert all(min((own - corner).length for own in shown()) < NEAR for corner in corners)
    bpy.ops.flexor.shape(default=True)
    assert len(shown()) == 8


def test_a_character_from_blenders_fbx_importer():
    path = CHARACTERS / "fbx/Male_Adult_17.fbx"
    bpy.ops.import_scene.fbx(filepath=str(path), use_image_search=False)
    obj = next(own for own in bpy.data.objects if own.type == "ARMATURE")
    before = joints(obj)
    rig(obj)
    assert farthest(joints(obj), before) < NEAR
    edit(obj, 0, "hips", move_by=(0, 0, -0.2))
    after = joints(obj)
    assert after["Bip01 Head"].z == pytest.approx(before["Bip01 Head"].z - 0.2, abs=NEAR)
    assert (after["Bip01 L Foot"] - before["Bip01 L Foot"]).length < NEAR


OTHER_BUILDS = """
[components."leg.L"]
bones = ["Thigh.L", "Shin.L"]
[components."arm.R"]
bones = ["UpperArm.R"]
[components."arm.L"]
kind = "fold"
role = "wing"
bones = ["UpperArm.L", "Forearm.L", "Hand.L"]
tip = [0.65, 0.0, 0.95]
"""


def test_limbs_with_no_end_bone_are_rigged_and_posed(mannequin_file):
    obj = load(mannequin_file)
    obj.flexor.rig_file = bpy.data.texts.new("rig.toml")
    obj.flexor.rig_file.write(OTHER_BUILDS)
    rig(obj)
    before = joints(obj, 0)
    edit(obj, 0, "hips", move_by=(0, 0, -0.15))
    edit(obj, 0, "arm.L.wrist", move_by=(-0.15, 0, 0.1))
    edit(obj, 0, "arm.R.wrist", move_by=(0, -0.2, 0))
    after = joints(obj, 0)
    assert after["Shin.L"].y < before["Shin.L"].y - 0.1
    assert after["Forearm.R"].y < before["Forearm.R"].y - 0.05
    assert after["Hand.L"].x < before["Hand.L"].x - 0.03
    assert not problems()
