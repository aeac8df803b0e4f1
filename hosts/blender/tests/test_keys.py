"""Keys, spaces, pins and mirroring."""

import bpy
import pytest
from mathutils import Vector
from scene import edit, farthest, go, joint, joints, keyed_frames, problems

NEAR = 2e-5
PLACES = {0: (0.2, -0.3, 1.1), 12: (0.45, -0.25, 1.25), 30: (0.5, -0.1, 1.6)}


def off_line(point, start, end):
    return (point - start).cross((end - start).normalized()).length


def reach(obj):
    for frame, place in PLACES.items():
        edit(obj, frame, "arm.L.wrist", move_to=place)


def set_auto_key(state):
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = state


@pytest.mark.parametrize("ease", ["SMOOTH", "LINEAR"])
def test_path_one_is_a_straight_line_between_each_pair_of_keys(figure, ease):
    bpy.context.scene.flexor.ease = ease
    reach(figure)
    start, middle, end = map(Vector, PLACES.values())
    assert off_line(joint(figure, "Hand.L", 21), middle, end) > 0.005
    figure.flexor.handle = "arm.L.wrist"
    for frame in (0, 12):
        go(frame)
        bpy.context.scene.flexor.path = 1
    for frame in range(60):
        ends = (start, middle) if frame < 24 else (middle, end)
        assert off_line(joint(figure, "Hand.L", frame / 2), *ends) < NEAR
    assert (joint(figure, "Hand.L", 6) - (start + middle) / 2).length < NEAR


def test_a_drag_keys_its_own_component_in_a_few_named_curves(figure):
    edit(figure, 5, "arm.L.wrist", move_to=PLACES[0])
    edit(figure, 5, "hips", move_by=(0, 0, -0.1))
    groups = figure.animation_data.action.groups
    assert {group.name: {own.data_path[2:-2] for own in group.channels} for group in groups} == {
        "arm.L": {
            *(f"arm.L.{name}.rotate" for name in ("shoulder", "elbow", "wrist")),
            *(f"arm.L.{name}" for name in ("goal", "orient", "pole", "fk.hinge1.forward")),
        },
        "hips": {"hips.move", "hips.rotate"},
    }
    assert list(figure["hips.move"]) == pytest.approx([0, -0.1, 0], abs=1e-6)


def test_a_channel_first_used_late_leaves_the_earlier_keys_alone(figure):
    reach(figure)
    before = joints(figure, 12)
    edit(figure, 30, "arm.L.elbow", scale_by=(1.3, 1, 1))
    assert farthest(joints(figure, 12), before) < NEAR
    assert keyed_frames(figure, "arm.L.elbow.length") == [0, 12, 30]


def test_without_auto_key_only_the_key_operator_keys(figure):
    set_auto_key(False)
    bpy.ops.flexor.key(on="pose")
    edit(figure, 10, "arm.L.wrist", move_to=PLACES[0])
    edit(figure, None, "hips", move_by=(0, 0, -0.1))
    posed = joints(figure)
    assert keyed_frames(figure, "arm.L.goal") == [0]
    bpy.ops.flexor.key(on="arm.L")
    assert (keyed_frames(figure, "arm.L.goal"), keyed_frames(figure, "hips.move")) == ([0, 10], [0])
    assert farthest(joints(figure), posed) < NEAR, "the hips' unkeyed move is still shown"
    bpy.ops.flexor.key(on="pose")
    assert farthest(joints(figure, 0), posed) > 0.1
    assert farthest(joints(figure, 10), posed) < NEAR
    bpy.ops.flexor.delete_key(on="pose")
    assert keyed_frames(figure, "arm.L.goal") == [0]
    with pytest.raises(RuntimeError, match="no key on pose at frame 10"):
        bpy.ops.flexor.delete_key(on="pose")


def test_a_planted_key_stays_in_step_when_the_body_is_keyed_later(figure):
    edit(figure, 10, "leg.L.ankle", move_by=(0, -0.1, 0.1))
    edit(figure, 0, "hips", move_by=(0.05, 0, -0.2))
    by_ik = joints(figure, 10)
    figure["leg.L.path"] = 0.0
    figure.update_tag()
    assert farthest(joints(figure), by_ik) < NEAR
    assert keyed_frames(figure, "leg.L.goal") == [10]


def test_a_space_switch_moves_no_key_and_then_holds(figure):
    reach(figure)
    edit(figure, 0, "hips", move_by=(0.05, 0, -0.05))
    before = {frame: joints(figure, frame) for frame in (0, 11, 12, 30)}
    go(12)
    bpy.ops.flexor.space(on="arm.L", space="bone", bone="Head")
    for frame, expected in before.items():
        assert farthest(joints(figure, frame), expected) < NEAR
    assert (joint(figure, "Hand.L", 11.5) - before[11]["Hand.L"]).length < NEAR
    apart = (before[12]["Hand.L"] - before[12]["Head"]).length
    edit(figure, 12, "head.head", rotate_by=((0, 0, 1), 15))
    now = joints(figure)
    assert (now["Hand.L"] - before[12]["Hand.L"]).length > 0.05
    assert (now["Hand.L"] - now["Head"]).length == pytest.approx(apart, abs=NEAR)


def test_a_cycle_is_refused_and_changes_nothing(figure):
    bpy.ops.flexor.space(on="arm.L", space="bone", bone="Hand.R")
    with pytest.raises(RuntimeError, match=r"arm\.L"):
        bpy.ops.flexor.space(on="arm.R", space="bone", bone="Hand.L")
    with pytest.raises(RuntimeError, match=r"arm\.L"):
        bpy.ops.flexor.pin(on="arm.R", until=9, bone="Hand.L")
    assert not keyed_frames(figure, "arm.R.goal")
    assert not problems()


@pytest.fixture
def pinned(figure):
    """The left hand is held from frame 10 to frame 20 while the hips sink."""
    edit(figure, 0, "arm.L.wrist", move_to=PLACES[0])
    bpy.ops.flexor.key(on="hips")
    edit(figure, 30, "hips", move_by=(0, 0, -0.2))
    go(10)
    bpy.ops.flexor.pin(on="arm.L", until=20)
    return figure


def held(obj, first, last):
    start = joint(obj, "Hand.L", first)
    return all((joint(obj, "Hand.L", at) - start).length < NEAR for at in range(first, last + 1))


def test_a_pin_holds_until_it_is_removed(pinned):
    assert held(pinned, 10, 20)
    assert not held(pinned, 20, 24)
    assert keyed_frames(pinned, "arm.L.pin.weight") == [7, 10, 20, 23]
    go(15)
    bpy.ops.flexor.unpin(on="arm.L")
    assert not held(pinned, 10, 20)
    with pytest.raises(RuntimeError, match="No pin holds"):
        bpy.ops.flexor.unpin(on="arm.L")


def test_a_move_on_a_pins_first_frame_moves_it_and_a_later_one_ends_it(pinned):
    edit(pinned, 10, "arm.L.wrist", move_to=(0.3, -0.3, 1.1))
    assert (joint(pinned, "Hand.L", 20) - Vector((0.3, -0.3, 1.1))).length < NEAR
    edit(pinned, 13, "arm.L.wrist", rotate_by=((0, 0, 1), 20))
    assert held(pinned, 10, 20)
    edit(pinned, 16, "arm.L.wrist", move_to=(0.3, -0.2, 1.2))
    # It lets go after the last key before the move, and eases from there.
    assert held(pinned, 10, 13)
    assert not held(pinned, 13, 14)
    assert (joint(pinned, "Hand.L", 16) - Vector((0.3, -0.2, 1.2))).length < NEAR


def test_a_move_in_a_pins_fade_lands_and_leaves_the_pin(pinned):
    place = joint(pinned, "Hand.L", 10)
    edit(pinned, 22, "arm.L.wrist", move_to=(0.3, -0.2, 1.2))
    assert (joint(pinned, "Hand.L", 22) - Vector((0.3, -0.2, 1.2))).length < NEAR
    assert (joint(pinned, "Hand.L", 20) - place).length < NEAR


def test_pins_follow_one_another(pinned):
    edit(pinned, 21, "arm.L.wrist", move_by=(0.1, 0, 0))
    bpy.ops.flexor.pin(on="arm.L", until=28)
    assert held(pinned, 10, 20) and held(pinned, 21, 28) and not held(pinned, 20, 21)
    go(15)
    bpy.ops.flexor.unpin(on="arm.L")
    assert held(pinned, 21, 28) and not held(pinned, 10, 20)


def test_mirror_flip_and_reset(figure):
    rest, right = joints(figure), Vector((-0.2, -0.3, 1.1))
    edit(figure, 0, "arm.L.wrist", move_to=PLACES[0])
    bpy.ops.flexor.mirror(on="pose", way="flip")
    assert (joint(figure, "Hand.R") - right).length < NEAR
    assert (joint(figure, "Hand.L") - rest["Hand.L"]).length < NEAR
    bpy.ops.flexor.mirror(on="arm.R", way="right")
    assert (joint(figure, "Hand.L") - Vector(PLACES[0])).length < NEAR
    bpy.ops.flexor.reset(on="pose")
    assert farthest(joints(figure), rest) < NEAR


def test_a_pull_keys_the_trunk_and_leaves_the_feet(figure):
    rest, far = joints(figure), Vector((0.3, -0.75, 1.1))
    assert not edit(figure, 4, "arm.L.wrist", move_to=far, pull=True)
    now = joints(figure, 4)
    assert (now["Hand.L"] - far).length < 1e-4
    assert (now["Foot.L"] - rest["Foot.L"]).length < 1e-4
    assert keyed_frames(figure, "spine.goal") == [4]


def test_a_layered_limb_keys_only_the_side_that_is_touched(figure):
    figure.flexor.rig_file = bpy.data.texts.new("rig.toml")
    figure.flexor.rig_file.write('[components."arm.L"]\nmix = "fk-on-ik"\n')
    bpy.ops.flexor.rig()
    edit(figure, 0, "arm.L.wrist", move_to=PLACES[0])
    edit(figure, 9, "arm.L.elbow", rotate_by=((0, 0, 1), 20))
    assert keyed_frames(figure, "arm.L.goal") == [0]
    assert keyed_frames(figure, "arm.L.elbow.rotate") == [9]
