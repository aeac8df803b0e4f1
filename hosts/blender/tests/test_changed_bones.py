"""Bones that are renamed, added or deleted after there are keys."""

import bpy
import pytest
from mathutils import Vector
from scene import edit, farthest, go, joint, joints, problems, rig

NEAR = 3e-5
ODD = 'a "b"].c[\'é\\ 手'


def in_edit_mode(obj, change):
    bpy.ops.object.mode_set(mode="EDIT")
    change(obj.data.edit_bones)
    bpy.ops.object.mode_set(mode="POSE")


def add_cup(bones):
    cup = bones.new("Cup")
    cup.head, cup.tail, cup.parent = (0.3, -0.3, 1), (0.3, -0.3, 1.1), bones["Hips"]


def key_bone(obj, name, field, axis, value):
    bone = obj.pose.bones[name]
    bone.keyframe_insert(field, frame=0)
    getattr(bone, field)[axis] = value
    bone.keyframe_insert(field, frame=10)


def test_the_base_follows_a_renamed_bone_and_its_action_is_untouched(armature):
    key_bone(armature, "Forearm.L", "rotation_quaternion", 1, 0.5)
    clip, hand = armature.animation_data.action, joint(armature, "Hand.L", 10)
    rig(armature)
    for name in (ODD, "Forearm.L", "Lower"):
        armature.data.bones["Hand.L"].parent.name = name
        if name != "Lower":
            bpy.ops.flexor.rig()
        assert (joint(armature, "Hand.L", 10) - hand).length < NEAR
    bpy.ops.flexor.remove()
    assert (joint(armature, "Hand.L", 10) - hand).length < NEAR
    assert all("Forearm.L" in curve.data_path for curve in clip.fcurves)


def test_a_space_follows_a_bone_that_is_renamed_as_another_is_added(figure):
    edit(figure, 0, "head.head", rotate_by=((0, 0, 1), 20))
    bpy.ops.flexor.space(on="arm.L", space="bone", bone="Ponytail1")
    pose = joints(figure, 0)
    figure.data.bones["Ponytail1"].name = ODD
    in_edit_mode(figure, add_cup)
    bpy.ops.flexor.rig()
    assert not problems()
    edit(figure, 0, "head.head", rotate_by=((0, 0, 1), -20))
    assert (joint(figure, "Hand.L") - pose["Hand.L"]).length > 0.05


@pytest.mark.parametrize("hold", ["space", "pin"])
def test_deleting_a_bone_that_is_followed_stops_nothing_else(armature, hold):
    in_edit_mode(armature, add_cup)
    rig(armature)
    edit(armature, 10, "arm.R.wrist", move_to=(-0.2, -0.3, 1.1))
    edit(armature, 0, "arm.R.wrist", move_by=(0, 0, 0.2))
    if hold == "space":
        bpy.ops.flexor.space(on="arm.L", space="bone", bone="Cup")
    else:
        bpy.ops.flexor.pin(on="arm.L", until=20, bone="Cup")
    in_edit_mode(armature, lambda bones: bones.remove(bones["Cup"]))
    bpy.ops.flexor.rig()
    assert (joint(armature, "Hand.R", 10) - Vector((-0.2, -0.3, 1.1))).length < NEAR
    assert problems() == ['arm.L follows "Cup", but there is no such bone now']
    go(0)
    if hold == "space":
        bpy.ops.flexor.space(on="arm.L", space="world")
    else:
        bpy.ops.flexor.unpin(on="arm.L")
    assert not problems()


def test_keys_of_a_component_that_is_no_longer_found_are_mentioned(figure):
    edit(figure, 0, "arm.L.wrist", move_by=(0, 0, 0.1))

    def remove_arm(bones):
        for bone in [*bones["UpperArm.L"].children_recursive, bones["UpperArm.L"]]:
            bones.remove(bone)

    in_edit_mode(figure, remove_arm)
    bpy.ops.flexor.rig()
    assert "The keys of arm.L no longer play" in figure.flexor.notes


def test_connected_bones_ignore_the_bases_locations(armature):
    def connect(bones):
        bones["Hand.L"].parent.tail = bones["Hand.L"].head
        bones["Hand.L"].use_connect = True

    in_edit_mode(armature, connect)
    key_bone(armature, "Hand.L", "location", 0, 0.1)
    before = joints(armature, 10)
    rig(armature)
    assert farthest(joints(armature, 10), before) < NEAR
    bpy.ops.flexor.remove()
    assert farthest(joints(armature, 10), before) < NEAR


def test_odd_names_of_components_bones_and_objects(armature):
    armature.name = armature.data.bones["Ponytail1"].name = ODD
    armature.flexor.rig_file = text = bpy.data.texts.new(ODD)
    quoted = ODD.replace("\\", "\\\\").replace('"', '\\"')
    text.write(f'[components."{quoted}"]\nkind = "chain"\nbones = ["{quoted}", "Ponytail2"]')
    rig(armature)
    bpy.ops.flexor.key(on=ODD)
    edit(armature, 10, f"{ODD}.1", rotate_by=((1, 0, 0), 60))
    live = joints(armature, 10)
    assert farthest(joints(armature, 0), live) > 0.02
    assert farthest(joints(armature, 10), live) < NEAR
    bpy.ops.flexor.bake(start=0, end=10)
    go(0)
    assert farthest(joints(armature, 10), live) < NEAR
