"""What an animator does with Blender's own tools, between one edit and the next."""

import bpy
import pytest
from mathutils import Vector
from scene import addon, edit, farthest, go, joint, joints, keyed_frames, problems

NEAR = 2e-5


def curves(obj, prop=""):
    return [own for own in obj.animation_data.action.fcurves if prop in own.data_path]


def shape(obj, prop):
    keys = (key for curve in curves(obj, prop) for key in curve.keyframe_points)
    return [(*key.co, *key.handle_left, *key.handle_right) for key in keys]


def retime(obj, factor, offset):
    for curve in curves(obj):
        for key in curve.keyframe_points:
            for point in (key.co, key.handle_left, key.handle_right):
                point.x = point.x * factor + offset
        curve.update()


def push_down(obj):
    animation = obj.animation_data
    animation.nla_tracks.new().strips.new("Under", 0, animation.action)
    animation.action = None


def is_held(obj, bone, first, last):
    start = joint(obj, bone, first)
    return all((joint(obj, bone, at) - start).length < NEAR for at in range(first, last + 1))


@pytest.fixture
def stepping(figure):
    """The left foot is pinned from 2 to 10, and elsewhere from 20 to 28."""
    edit(figure, 0, "hips", move_by=(0, 0, -0.15))
    go(2)
    bpy.ops.flexor.pin(on="leg.L", until=10)
    edit(figure, 20, "leg.L.ankle", move_by=(0, -0.2, 0))
    bpy.ops.flexor.pin(on="leg.L", until=28)
    return figure


def test_pins_hold_after_every_key_is_splined_and_retimed(stepping):
    for curve in curves(stepping):
        for key in curve.keyframe_points:
            key.interpolation = "BEZIER"
            key.handle_left_type = key.handle_right_type = "AUTO_CLAMPED"
    retime(stepping, 1.5, 3)
    assert is_held(stepping, "Foot.L", 6, 18) and is_held(stepping, "Foot.L", 33, 45)
    rigged = addon("rigged").Rigged(stepping)
    pins = addon("pins").read_pins(addon("keys").Keys(rigged), rigged.parts["leg.L"])
    assert [(pin.first, pin.last) for pin in pins] == [(6, 18), (33, 45)]


def test_a_pin_goes_with_its_curves(stepping):
    go(5)
    for curve in curves(stepping, ".pin."):
        stepping.animation_data.action.fcurves.remove(curve)
    assert (joint(stepping, "Foot.L", 20) - joint(stepping, "Foot.L", 5)).length > 0.19


def test_a_keyed_pose_owes_nothing_to_the_action_that_played_before(figure):
    bpy.ops.flexor.key(on="pose")
    idle, pose = figure.animation_data.action, joints(figure, 5)
    figure.animation_data.action = None
    edit(figure, 0, "leg.L", set={"roll": 30})
    edit(figure, 0, "arm.L.elbow", scale_by=(1.2, 1, 1))
    bpy.ops.flexor.pin(on="arm.L", until=9)
    go(5)
    figure.animation_data.action = idle
    assert farthest(joints(figure, 5), pose) < NEAR


def test_keying_the_body_leaves_a_polished_foot_alone(figure):
    for frame in (0, 10, 20):
        edit(figure, frame, "leg.L.ankle", move_by=(0, -0.05, 0.03))
    for curve in curves(figure, "leg.L.goal")[1:]:
        curve.keyframe_points[1].co_ui.x += 3
    curves(figure, "leg.L.goal")[0].modifiers.new("NOISE").strength = 0.02
    before = shape(figure, "leg.L.goal")
    edit(figure, 5, "hips", move_by=(0, 0, -0.1))
    assert shape(figure, "leg.L.goal") == before


def test_a_locked_curve_is_never_changed(figure):
    edit(figure, 0, "leg.L.ankle", move_by=(0, -0.05, 0.03))
    figure.animation_data.action.groups["leg.L"].lock = True
    before = shape(figure, "leg.L")
    edit(figure, 0, "hips", move_by=(0, 0, -0.1))
    for operator in (bpy.ops.flexor.key, bpy.ops.flexor.delete_key):
        with pytest.raises(RuntimeError, match=r"leg\.L.*locked"):
            operator(on="leg.L")
    go(5)
    bpy.ops.flexor.key(on="pose")
    assert shape(figure, "leg.L") == before and keyed_frames(figure, "hips.move") == [0, 5]


def test_keying_keeps_unkeyed_changes_to_other_bones_and_the_object(figure):
    bone = figure.pose.bones["Ponytail1"]
    bone.keyframe_insert("location")
    figure.keyframe_insert("location")
    go(5)
    bone.location.x, figure.location.x = 0.25, 2
    bpy.ops.flexor.key(on="pose")
    assert (bone.location.x, figure.location.x) == (0.25, 2)


def test_a_key_over_a_strip_holds_a_default_value(figure):
    edit(figure, 0, "leg.L", set={"roll": 30})
    push_down(figure)
    edit(figure, 5, "leg.L", set={"roll": 0})
    go(5)
    assert figure["leg.L.roll"] == 0


@pytest.mark.parametrize("change", [("action_blend_type", "ADD"), ("action_influence", 0.5)])
def test_a_key_or_bake_that_the_nla_would_blend_is_refused(figure, change):
    edit(figure, 0, "hips", move_by=(0, 0, -0.1))
    push_down(figure)
    setattr(figure.animation_data, *change)
    for operator in (lambda: bpy.ops.flexor.key(on="hips"), bpy.ops.flexor.bake):
        with pytest.raises(RuntimeError, match="Replace"):
            operator()
    assert not figure.animation_data.action


@pytest.fixture
def switched(figure):
    """The left hand stays where it is, and from frame 12 follows the head."""
    edit(figure, 0, "hips", move_by=(0.1, 0, -0.15))
    edit(figure, 0, "arm.L.wrist", move_to=(0.3, -0.3, 1.1))
    edit(figure, 0, "arm.L", set={"path": 1})
    go(30)
    bpy.ops.flexor.key(on="arm.L")
    go(12)
    bpy.ops.flexor.space(on="arm.L", space="world")
    return figure


@pytest.mark.parametrize(("frame", "left"), [(11, [0, 11, 12, 30]), (12, [0, 11, 29, 30])])
def test_a_switch_that_loses_a_key_is_keyed_again(switched, frame, left):
    go(frame)
    bpy.ops.flexor.delete_key(on="arm.L")
    assert keyed_frames(switched, "arm.L.goal") == left
    assert is_held(switched, "Hand.L", 0, 30)


def test_a_move_on_a_switch_takes_the_frame_before_along(switched):
    edit(switched, 12, "arm.L.wrist", move_by=(0.1, 0, 0.1))
    assert is_held(switched, "Hand.L", 11, 12)
    assert (joint(switched, "Hand.L", 0) - Vector((0.3, -0.3, 1.1))).length < NEAR


def test_a_switch_that_is_splined_or_pulled_apart_is_reported_and_mended(switched):
    for curve in curves(switched, "arm.L"):
        curve.keyframe_points[1].co_ui.x = 6
        curve.keyframe_points[1].interpolation = "BEZIER"
    assert not is_held(switched, "Hand.L", 0, 30)
    assert problems() == ["arm.L blends two spaces from frame 6 to 12"]
    bpy.ops.flexor.mend_switches()
    assert is_held(switched, "Hand.L", 0, 30) and not problems()


def test_stray_keys_on_the_rigs_bones_can_be_deleted(figure):
    edit(figure, 0, "arm.L.wrist", move_to=(0.3, -0.3, 1.1))
    pose = joints(figure, 0)
    for name in ("Forearm.L", "Ponytail1"):
        figure.pose.bones[name].keyframe_insert("rotation_quaternion")
    bpy.ops.flexor.delete_bone_keys()
    assert not problems() and farthest(joints(figure, 3), pose) < NEAR
    assert len(curves(figure, "pose.bones")) == len(curves(figure, "Ponytail1")) == 4


def test_a_bake_under_time_stretching_plays_as_the_rig_did(figure):
    for frame in (0, 10):
        edit(figure, frame, "hips", move_by=(0, 0, -0.1))
    bpy.context.scene.render.frame_map_new = 250
    live = {frame: joints(figure, frame) for frame in (3, 10, 24)}
    bpy.ops.flexor.bake()
    assert all(farthest(joints(figure, at), pose) < NEAR for at, pose in live.items())


def test_a_motion_path_has_no_lag(figure):
    for frame in (0, 4):
        edit(figure, frame, "arm.L.wrist", move_by=(0, -0.1, 0.1))
    expected = [joint(figure, "Hand.L", frame) for frame in range(4)]
    figure.data.bones["Hand.L"].select = True
    bpy.ops.pose.paths_calculate(range="SCENE", bake_location="HEADS")
    points = figure.pose.bones["Hand.L"].motion_path.points
    assert all((Vector(points[at].co) - own).length < NEAR for at, own in enumerate(expected))


def test_another_scene_is_told_to_lock_its_interface(figure):
    bpy.context.scene.render.use_lock_interface = False
    assert "Lock Interface" in problems()[0]
    bpy.ops.flexor.lock_interface()
    assert not problems()


def select_bones(obj, names):
    for bone in obj.data.bones:
        bone.select = bone.name in names


def test_keys_and_resets_reach_just_the_selected_bones(figure):
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = False
    rest, tail = joints(figure), figure.pose.bones["Ponytail1"]
    for side in "LR":
        edit(figure, None, f"arm.{side}.wrist", move_by=(0, -0.1, 0.1))
    tail.location.x = 0.25
    select_bones(figure, {"Forearm.L", "Hand.L", "Ponytail1"})
    bpy.ops.flexor.on_bones(action="key")
    assert keyed_frames(figure, "arm.L.goal") == [0] and not keyed_frames(figure, "arm.R.goal")
    assert curves(figure, '"Ponytail1"].location')[0].evaluate(0) == 0.25
    bpy.ops.flexor.on_bones(action="clear_location")
    now = joints(figure)
    assert (now["Hand.L"] - rest["Hand.L"]).length < NEAR and tail.location.x == 0
    assert (now["Hand.R"] - rest["Hand.R"]).length > 0.1
    bpy.ops.flexor.on_bones(action="delete_key")
    assert not curves(figure)


def test_a_bake_replaces_muted_keys_and_is_refused_under_a_solo_track(figure):
    figure.pose.bones["Hips"].keyframe_insert("location")
    figure.animation_data.action.groups["Hips"].mute = True
    for frame in (0, 2):
        edit(figure, frame, "hips", move_by=(0, 0, -0.1))
    live = joints(figure, 2)
    track = figure.animation_data.nla_tracks.new()
    track.is_solo = True
    with pytest.raises(RuntimeError, match="solo"):
        bpy.ops.flexor.bake(end=2)
    track.is_solo = False
    bpy.ops.flexor.bake(end=2)
    go(0)
    assert farthest(joints(figure, 2), live) < NEAR
