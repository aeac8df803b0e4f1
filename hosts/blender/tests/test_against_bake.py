"""The same edits in Blender and in `flexor bake`, on real characters."""

import json
import os
import subprocess
import sys
from itertools import pairwise

import bpy
import pytest
from mathutils import Vector
from scene import CHARACTERS, PROGRAM, addon, edit, empty_scene, farthest, go, joints, load, rig

# Moves are in leg lengths, along glTF's axes.
BIPED = [
    (0, "pose", {"key": True}),
    (10, "hips", {"move_by": [0.03, -0.15, 0.02]}),
    (10, "arm.L.wrist", {"move_by": [-0.25, 0.05, 0.2], "mirror": True}),
    (10, "arm.L.pole", {"move_by": [0.1, -0.2, 0]}),
    (10, "leg.R", {"set": {"roll": 25}}),
    (10, "leg.L.ankle", {"move_by": [0.02, 0.15, 0.2]}),
    (10, "spine.tip", {"move_by": [0.05, -0.02, 0.08]}),
    (10, "head.target", {"move_by": [0.3, 0.1, 0]}),
    (10, "arm.L", {"set": {"path": 1}}),
    (20, "hips", {"rotate_by": [[0, 1, 0], 20]}),
    (20, "arm.L.shoulder", {"rotate_by": [[0, 0, 1], 35]}),
    (20, "arm.L.elbow", {"scale_by": [1.2, 1, 1]}),
    (20, "arm.R", {"space": "world"}),
    (20, "leg.L", {"pin_until": 30}),
    (30, "root", {"move_by": [0, 0, 0.05]}),
    (30, "hips", {"move_by": [-0.06, -0.05, 0]}),
]
QUADRUPED = [
    (0, "pose", {"key": True}),
    (10, "hips", {"move_by": [0, -0.12, 0.03]}),
    (10, "hind.L.foot", {"move_by": [0, 0.2, -0.15]}),
    (10, "fore.R.foot", {"move_by": [0, 0.25, 0.1]}),
    (10, "hind.L", {"set": {"pitch": 0.3, "bow": 10}}),
    (20, "hind.L.hip", {"rotate_by": [[1, 0, 0], -25]}),
    (20, "tail", {"set": {"curl": 12}}),
    (20, "head.head", {"rotate_by": [[0, 1, 0], 30]}),
    (30, "hips", {"rotate_by": [[0, 0, 1], 8]}),
]
CORRECTION = [
    (0, "hips", {"move_by": [0, -0.1, 0]}),
    (10, "arm.L.wrist", {"move_by": [0, 0.2, 0.1]}),
    (10, "leg.R.ankle", {"move_by": [-0.1, 0.1, 0]}),
    (20, "arm.L.elbow", {"rotate_by": [[0, 1, 0], 20]}),
]
CASES = {
    "biped": ("human-male.glb", None, "leg.L", BIPED),
    "horse": ("horse-animations.glb", None, "hind.L", QUADRUPED),
    "fox": ("Fox.glb", None, "hind.L", QUADRUPED),
    "biped-over-a-clip": ("AnimationLibrary_Godot_Standard.gltf", "Walk_Loop", "leg.L", CORRECTION),
}
KEYS = (0, 10, 20, 30)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(own)}" for key, own in value.items()) + "}"
    return json.dumps(value)


def z_up(vector):
    return vector[0], -vector[2], vector[1]


def in_leg_lengths(operation, length):
    moves = {"move_by": [length * part for part in operation.get("move_by", ())]}
    return operation | (moves if "move_by" in operation else {})


def script_of(edits):
    lines = ["fps = 30", "edit = ["]
    for frame, on, operation in edits:
        fields = {"frame": frame, "on": on, **operation}
        if turn := operation.get("rotate_by"):
            fields["rotate_by"] = {"axis": turn[0], "degrees": turn[1]}
        lines.append(f"{toml(fields)},")
    return "\n".join([*lines, "]"])


def baked_by_the_program(path, clip, edits, folder):
    (folder / "edits.toml").write_text(script_of(edits))
    options = ["--edits", "edits.toml", "--seconds", "1", *(["--clip", clip] if clip else [])]
    subprocess.run([PROGRAM, "bake", path, "-o", "baked.glb", *options], cwd=folder, check=True)
    baked = load(folder / "baked.glb", "flexor")
    return {frame: joints(baked, frame) for frame in KEYS}


def make_in_blender(obj, frame, on, operation):
    go(frame)
    if "key" in operation:
        bpy.ops.flexor.key(on=on)
    elif "delete_key" in operation:
        bpy.ops.flexor.delete_key(on=on)
    elif "unpin" in operation:
        bpy.ops.flexor.unpin(on=on)
    elif "space" in operation:
        bpy.ops.flexor.space(on=on, space=operation["space"])
    elif "pin_until" in operation:
        bpy.ops.flexor.pin(on=on, until=operation["pin_until"])
    else:
        operation = dict(operation)
        if "move_by" in operation:
            operation["move_by"] = z_up(operation["move_by"])
        if turn := operation.get("rotate_by"):
            operation["rotate_by"] = z_up(turn[0]), turn[1]
        edit(obj, frame, on, **operation)


def limb_lengths(path):
    listed = subprocess.run([PROGRAM, "inspect", path, "--json"], check=True, capture_output=True)
    rest = joints(load(path))
    empty_scene()
    return {
        name: sum((rest[a] - rest[b]).length for a, b in pairwise(component["bones"]))
        for name, component in json.loads(listed.stdout)["components"].items()
        if component["kind"] in ("limb", "fold")
    }


def played_without_the_addon(path, name):
    script = f"""
import bpy, json, os
bpy.ops.wm.open_mainfile(filepath={str(path)!r})
assert not hasattr(bpy.types.Object, "flexor")
obj, frames = bpy.data.objects[{name!r}], []
for frame in {KEYS}:
    bpy.context.scene.frame_set(frame)
    frames.append({{bone.name: (obj.matrix_world @ bone.head)[:] for bone in obj.pose.bones}})
open({str(path)!r} + ".json", "w").write(json.dumps(frames))
os._exit(0)
"""
    elsewhere = os.environ | {"BLENDER_USER_RESOURCES": str(path.parent)}
    subprocess.run([sys.executable, "-c", script], check=True, env=elsewhere, timeout=120)
    frames = json.loads(path.with_name(f"{path.name}.json").read_text())
    return [{name: Vector(place) for name, place in frame.items()} for frame in frames]


@pytest.mark.parametrize("case", CASES)
def test_every_joint_is_where_the_program_puts_it(case, tmp_path):
    file, clip, leg, edits = CASES[case]
    path = CHARACTERS / "gltf" / file
    lengths = limb_lengths(path)
    edits = [(frame, on, in_leg_lengths(own, lengths[leg])) for frame, on, own in edits]
    expected = baked_by_the_program(path, clip, edits, tmp_path)
    assert farthest(expected[0], expected[10]) > 0.1 * lengths[leg]

    def check(stage, frames):
        for frame, found in zip(KEYS, frames, strict=True):
            miss, bone = max(((found[own] - expected[frame][own]).length, own) for own in found)
            share = miss / min(lengths.values())
            print(f"{case}, {stage}, frame {frame}: {share:.1e} of a limb at {bone}")
            assert share < 1e-4

    empty_scene()
    obj = rig(load(path, clip))
    name = obj.name
    for frame, on, operation in edits:
        make_in_blender(obj, frame, on, operation)
    check("edited", [joints(obj, frame) for frame in KEYS])

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "live.blend"))
    empty_scene()
    addon("built")._recent.clear()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "live.blend"))
    check("reopened", [joints(bpy.data.objects[name], frame) for frame in KEYS])

    bpy.ops.flexor.bake()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    check("baked", played_without_the_addon(tmp_path / "baked.blend", name))
