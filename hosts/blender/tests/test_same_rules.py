"""The same edits leave the same keys and pins in an action as in a shot, on any frames."""

import subprocess
from itertools import pairwise
from pathlib import Path

import bpy
import pytest
import tomllib
from mathutils import Vector
from scene import PROGRAM, addon, edit, farthest, go, joint, joints, keyed_frames, problems
from test_against_bake import make_in_blender, script_of, toml, z_up
from test_by_hand import curves, is_held, retime, shape

NEAR = 2e-5
# Blender blends angles as Euler triples, and a nearly straight joint magnifies rounding.
TOLERANCES = {"degrees": 0.2, "length": 3e-4, "factor": 1e-4}
SINK = [
    (0, "hips", {"move_by": [0, -0.05, 0]}),
    (30, "hips", {"move_by": [0.05, -0.1, 0]}),
    (0, "arm.L.wrist", {"move_by": [-0.2, 0.15, 0.25]}),
]
PINNED = [*SINK, (10, "arm.L", {"pin_until": 20})]
SCRIPTS = {
    "planted keys under a body that is keyed later": [
        (6, "leg.L.ankle", {"move_by": [0, 0.1, 0.1]}),
        (18, "leg.L.ankle", {"move_by": [0, 0.05, -0.1], "mirror": True}),
        *SINK,
        (12, "hips", {"move_by": [0, -0.08, 0.03]}),
        (30, "hips", {"delete_key": True}),
    ],
    "a pull holds the trunk at the hand's other keys": [
        (0, "arm.L", {"key": True}),
        (20, "arm.L", {"key": True}),
        (10, "arm.L.wrist", {"move_by": [-0.2, 0.1, 0.7], "pull": True}),
    ],
    "a pin is moved, turned and released": [
        *PINNED,
        (10, "arm.L.wrist", {"move_by": [0.03, 0, 0]}),
        (13, "arm.L.wrist", {"rotate_by": [[0, 1, 0], 20]}),
        (16, "arm.L.wrist", {"move_by": [0, 0.1, 0]}),
    ],
    "a pin cuts one short and replaces another": [
        *PINNED,
        (24, "arm.L", {"pin_until": 26}),
        (16, "arm.L", {"pin_until": 28}),
    ],
    "a pin goes with its key": [*PINNED, (20, "arm.L", {"delete_key": True})],
    "an unpinned foot": [
        *SINK,
        (4, "leg.R", {"pin_until": 12}),
        (18, "leg.R", {"pin_until": 26}),
        (8, "leg.R", {"unpin": True}),
    ],
    "a switch of space and back": [
        *SINK,
        (16, "arm.L.wrist", {"move_by": [0, 0.1, 0]}),
        # Only a shot remembers the `path` that a key had before a switch.
        (28, "arm.L", {"set": {"path": 1}}),
        (16, "arm.L", {"space": "world"}),
        (28, "arm.L", {"space": "parent"}),
        (16, "arm.L.wrist", {"move_by": [0.05, 0, 0]}),
    ],
}


def shot_keys(edits, folder):
    (folder / "edits.toml").write_text(script_of(edits))
    options = ["--edits", "edits.toml", "--save", "edits.shot", "-o", "baked.glb"]
    subprocess.run([PROGRAM, "bake", "demo:mannequin", *options], cwd=folder, check=True)
    return tomllib.loads((folder / "edits.shot").read_text())["keys"]


def pins_of(obj, name):
    rigged = addon("rigged").Rigged(obj)
    return addon("pins").read_pins(addon("keys").Keys(rigged), rigged.parts[name])


def check_keys(keys, part, expected):
    lead_ins = {early for early, _ in keys.switches(part)}
    frames = keys.frames_of(keys.leader(part, addon("keys").IK))
    assert [at for at in frames if at not in lead_ins] == [key["frame"] for key in expected]
    for key in expected:
        values = keys.sample(part, key["frame"])
        assert part.space(values) == key.get("space", part.component.default_space)
        for field, axis in part.channel_fields:
            channel = field.channels[axis]
            wanted = key.get("channels", {}).get(channel.name, channel.default)
            where = f"{part.name}.{channel.name} at frame {key['frame']}"
            assert abs(values[field.name][axis] - wanted) < TOLERANCES[channel.unit], where


def check_pins(pins, expected):
    # Where two pins share a frame, the later one holds it.
    starts = [pin["from"] for pin in expected]
    lasts = [pin["until"] - (pin["until"] in starts) for pin in expected]
    assert [(pin.first, pin.last) for pin in pins] == list(zip(starts, lasts, strict=True))
    for pin, wanted in zip(pins, expected, strict=True):
        assert pin.place["pin.position"] == pytest.approx(z_up(wanted["position"]), abs=1e-4)
        assert pin.place["pin.turns"] == (wanted.get("turns", False),)


@pytest.mark.parametrize("script", SCRIPTS)
def test_an_action_gets_the_keys_and_pins_of_a_shot(figure, script, tmp_path):
    expected = shot_keys(SCRIPTS[script], tmp_path)
    for frame, on, operation in SCRIPTS[script]:
        make_in_blender(figure, frame, on, operation)
    keys = addon("keys").Keys(addon("rigged").Rigged(figure))
    for name, part in keys.rigged.parts.items():
        check_keys(keys, part, expected.get(name, {}).get("key", []))
        check_pins(pins_of(figure, name), expected.get(name, {}).get("pin", []))
    assert not problems()


def pin_hand(obj):
    for frame, on, operation in PINNED:
        make_in_blender(obj, frame, on, operation)


def eases(obj, bone, first, frames):
    """Whether no frame takes a bone even half of its way."""
    way = [joint(obj, bone, first + step) for step in range(frames + 1)]
    longest = max((after - before).length for before, after in pairwise(way))
    return longest < (way[-1] - way[0]).length / 2


def by_fk(obj, name, frame):
    """The pose with a limb on its FK channels alone."""
    go(frame)
    obj[f"{name}.path"] = 0.0
    obj.update_tag()
    pose = joints(obj)
    obj[f"{name}.path"] = 1.0
    return pose


@pytest.mark.parametrize("shift", [0.25, -40, -40.5])
def test_pins_and_planted_keys_work_between_frames_and_before_frame_zero(figure, shift):
    pin_hand(figure)
    edit(figure, 5, "leg.L.ankle", move_by=(0, -0.1, 0.1))
    retime(figure, 1, shift)
    held = joint(figure, "Hand.L", 10 + shift)
    edit(figure, 16 + shift, "arm.L.wrist", move_to=(0.3, -0.2, 1.2))
    assert keyed_frames(figure, "arm.L.goal") == [at + shift for at in (0, 10, 16, 20)]
    assert (joint(figure, "Hand.L", 10 + shift) - held).length < NEAR
    assert eases(figure, "Hand.L", 10 + shift, 6)
    assert (joint(figure, "Hand.L", 16 + shift) - Vector((0.3, -0.2, 1.2))).length < NEAR
    edit(figure, 8 + shift, "hips", move_by=(0, 0, -0.1))
    assert farthest(joints(figure, 5 + shift), by_fk(figure, "leg.L", 5 + shift)) < NEAR


def test_a_planted_key_is_kept_in_step_with_the_body_as_blender_plays_it(figure):
    edit(figure, 10, "leg.L.ankle", move_by=(0, -0.1, 0.1))
    for frame in (0, 20):
        edit(figure, frame, "hips", move_by=(0, 0, -0.05))
    height = curves(figure, "hips.move")[1]
    height.keyframe_points[0].handle_right_type = "FREE"
    height.keyframe_points[0].handle_right.y -= 0.3
    edit(figure, 20, "hips", rotate_by=((1, 1, 1), 50))
    assert farthest(joints(figure, 10), by_fk(figure, "leg.L", 10)) < NEAR


def test_a_pinned_hand_that_is_dragged_first_and_keyed_later_leaves_its_pin(figure):
    pin_hand(figure)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = False
    edit(figure, 16, "arm.L.wrist", move_to=(0.3, -0.2, 1.2))
    assert [(pin.first, pin.last) for pin in pins_of(figure, "arm.L")] == [(10, 20)]
    bpy.ops.flexor.key(on="arm.L")
    assert [(pin.first, pin.last) for pin in pins_of(figure, "arm.L")] == [(10, 10)]
    assert eases(figure, "Hand.L", 10, 6)
    assert (joint(figure, "Hand.L", 16) - Vector((0.3, -0.2, 1.2))).length < NEAR


def test_an_edit_keys_no_unkeyed_change_to_another_component(figure):
    for on in ("hips", "leg.L.ankle"):
        edit(figure, 0, on, move_by=(0, 0, -0.05))
    before = shape(figure, "leg.L.goal")
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = False
    edit(figure, None, "leg.L.ankle", move_by=(0, -0.1, 0.2))
    edit(figure, None, "hips", move_by=(0, 0, -0.1))
    shown = joints(figure)
    bpy.ops.flexor.key(on="hips")
    assert shape(figure, "leg.L.goal") == before
    assert farthest(joints(figure), shown) < NEAR


def test_a_file_of_format_one_takes_more_keys():
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("format-1.blend")))
    obj = bpy.context.object
    pins = pins_of(obj, "arm.L")
    for frame in (0, 10, 15, 20):
        before = joints(obj, frame)
        bpy.ops.flexor.key(on="pose")
        assert farthest(joints(obj, frame), before) < NEAR
    assert [(pin.first, pin.last, pin.place) for pin in pins_of(obj, "arm.L")] == [
        (pin.first, pin.last, pin.place) for pin in pins
    ]
    assert pins and not problems()


def test_a_new_pin_leaves_the_shape_of_another_alone(figure):
    pin_hand(figure)
    (weight,) = curves(figure, "arm.L.pin.weight")
    weight.keyframe_points[0].interpolation = "EXPO"
    weight.keyframe_points[1].handle_left.x -= 1
    before = shape(figure, "arm.L.pin.weight")[:3]
    go(40)
    bpy.ops.flexor.pin(on="arm.L", until=50)
    assert shape(figure, "arm.L.pin.weight")[:3] == before
    assert weight.keyframe_points[0].interpolation == "EXPO"


def test_an_edit_in_a_long_action_plays_only_the_frames_near_it(figure, monkeypatch):
    edit(figure, 0, "hips", move_by=(0, 0, -0.1))
    bpy.ops.flexor.key(on="leg.L")
    for curve in curves(figure):
        value = curve.keyframe_points[0].co.y
        curve.keyframe_points.add(1999)
        curve.keyframe_points.foreach_set("co", [own for at in range(2000) for own in (at, value)])
        curve.update()
    rigged, played = addon("rigged").Rigged, set()
    sample = rigged.sample
    monkeypatch.setattr(rigged, "sample", lambda *given: played.add(given[2]) or sample(*given))
    edit(figure, 1000, "hips", move_by=(0, 0, -0.1))
    assert played == set(range(998, 1003))
    assert farthest(joints(figure, 1000), by_fk(figure, "leg.L", 1000)) < NEAR


def test_a_rig_whose_components_are_all_renamed_is_keyed_as_before(figure):
    found = addon("rigged").Rigged(figure).built.rig
    names = {own.name: f"part{at}" for at, own in enumerate(found.components)}

    def animate(renamed):
        def named(on):
            component = max((own for own in names if on.startswith(own)), key=len)
            return renamed(component) + on.removeprefix(component)

        edits = [*SCRIPTS["planted keys under a body that is keyed later"], *PINNED[-1:]]
        edits += [(14, "arm.R.wrist", {"move_by": [0.2, 0.1, 0.7], "pull": True})]
        edits += [(25, "root", {"move_by": [0.1, 0, 0]})]
        for frame, on, operation in edits:
            make_in_blender(figure, frame, named(on), operation)
        bpy.ops.flexor.mirror(on="pose", way="flip")
        poses = [joints(figure, frame) for frame in range(0, 31, 3)]
        return [*poses, by_fk(figure, renamed("leg.L"), 6)]

    expected = animate(str)
    bpy.ops.flexor.remove()
    figure.animation_data_clear()
    lines = []
    for own in found.components:
        fields = found.description["components"][own.name]
        fields |= {"role": own.role, "side": own.side, "place": own.place}
        lines += [f'"{own.name}" = {{bones = []}}']
        lines += [f"{names[own.name]} = {toml({key: it for key, it in fields.items() if it})}"]
    figure.flexor.rig_file = bpy.data.texts.new("rig.toml")
    figure.flexor.rig_file.write("\n".join(["[components]", *lines]))
    bpy.ops.flexor.rig()
    assert addon("rigged").Rigged(figure).parts.keys() == set(names.values())
    for pose, wanted in zip(animate(names.get), expected, strict=True):
        assert farthest(pose, wanted) < NEAR


def test_no_fade_reaches_over_a_key_between_frames(figure):
    pin_hand(figure)
    for frame in (21.3, 20.3):
        edit(figure, frame, "arm.L.wrist", move_to=(0.3, -0.2, 1.2))
        assert (joint(figure, "Hand.L", frame) - Vector((0.3, -0.2, 1.2))).length < NEAR
    assert is_held(figure, "Hand.L", 10, 20)
