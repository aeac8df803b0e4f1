"""Fit Clip and Lock Feet, against the command line."""

import subprocess

import bpy
import pytest
from mathutils import Matrix
from scene import CHARACTERS, PROGRAM, activate, edit, farthest, joint, joints, load, problems, rig

LIBRARY = CHARACTERS / "gltf/AnimationLibrary_Godot_Standard.gltf"
CAPTURE = CHARACTERS / "bvh/cmu_walk.bvh"
FRAMES = range(0, 33, 4)


def by_the_program(character, folder, *options):
    command = [PROGRAM, "bake", character, *options, "--only-new", "-o", "baked.glb"]
    subprocess.run(command, cwd=folder, check=True)
    baked = load(folder / "baked.glb", "flexor")
    expected = {frame: joints(baked, frame) for frame in FRAMES}
    bpy.data.objects.remove(baked)
    return expected


def worst(obj, expected):
    return max(farthest(joints(obj, frame), own) for frame, own in expected.items())


@pytest.mark.parametrize(
    ("character", "source", "clip"),
    [
        ("gltf/human-male.glb", CAPTURE, ""),
        ("gltf/horse-animations.glb", CHARACTERS / "gltf/fox-animations.glb", "Walk"),
    ],
)
def test_a_files_clip_is_fitted_and_locked_as_by_the_program(character, source, clip, tmp_path):
    options = ["--clip-from", source, "--fps", "30", *(["--clip", clip] if clip else [])]
    fitted = by_the_program(CHARACTERS / character, tmp_path, *options)
    obj = rig(load(CHARACTERS / character))
    assert bpy.ops.flexor.fit_clip_file(filepath=str(source), clip=clip) == {"FINISHED"}
    assert worst(obj, fitted) < 1e-3

    # The program locks the same frames as Blender has: those of the fit at the scene's rate.
    (tmp_path / "baked.glb").rename(tmp_path / "fitted.glb")
    locked = by_the_program(tmp_path / "fitted.glb", tmp_path, "--clip", "0", "--lock-feet")
    activate(obj)
    assert bpy.ops.flexor.lock_feet() == {"FINISHED"}
    assert worst(obj, locked) < 1e-3
    assert not problems()


@pytest.mark.parametrize("is_rigged", [False, True])
def test_an_armatures_action_is_fitted_wherever_it_stands(is_rigged, mannequin_file, tmp_path):
    bpy.context.scene.render.fps = 24
    expected = by_the_program(mannequin_file, tmp_path, "--clip-from", LIBRARY, "--clip", "Roll_RM")
    source = load(LIBRARY, "Roll_RM")
    if is_rigged:
        rig(source)
    source.matrix_world = Matrix.Translation((3, 1, 0)) @ source.matrix_world
    obj = rig(load(mannequin_file))
    assert bpy.ops.flexor.fit_clip() == {"FINISHED"}
    assert worst(obj, expected) < 2e-3


def test_lock_feet_stops_a_keyed_slide_in_one_undo_step(figure):
    bpy.context.scene.flexor.ease = "LINEAR"
    edit(figure, 0, "hips", move_by=(0, 0, -0.05))
    edit(figure, 0, "leg.L", key=True)
    edit(figure, 30, "leg.L.ankle", move_by=(0, -0.03, 0))
    edit(figure, 30, "arm.L.wrist", move_by=(0, -0.2, 0.2))
    keys = figure.animation_data.action.name
    hand = joint(figure, "Hand.L", 30)

    def slide():
        return (
            joint(bpy.context.object, "Foot.L", 25) - joint(bpy.context.object, "Foot.L", 5)
        ).length

    assert slide() > 0.015
    bpy.ops.ed.undo_push()
    bpy.ops.flexor.lock_feet("EXEC_DEFAULT", True)
    assert slide() < 1e-3
    assert (joint(figure, "Hand.L", 30) - hand).length < 5e-3
    assert bpy.data.actions[keys].use_fake_user
    bpy.ops.ed.undo()
    assert slide() > 0.015
    assert bpy.context.object.animation_data.action.name == keys


def test_a_fit_is_one_undo_step_and_keys_ride_on_it(figure):
    edit(figure, 0, "hips", move_by=(0, 0, 0.5))
    standing = joints(figure, 20)
    bpy.ops.ed.undo_push()
    bpy.ops.flexor.fit_clip_file("EXEC_DEFAULT", True, filepath=str(CAPTURE))
    assert figure.flexor.base_action.name == "cmu_walk"
    assert farthest(joints(figure, 20), standing) > 0.3
    assert min(joint(figure, foot, 20).z for foot in ("Foot.L", "Foot.R")) > 0.4
    bpy.ops.ed.undo()
    assert farthest(joints(bpy.context.object, 20), standing) < 1e-5


def test_what_cannot_be_fitted_or_locked_is_refused_and_changes_nothing(figure, tmp_path):
    actions = len(bpy.data.actions)
    for operator, arguments, words in [
        (bpy.ops.flexor.lock_feet, {}, "no motion"),
        (bpy.ops.flexor.fit_clip, {}, "Select the armature"),
        (bpy.ops.flexor.fit_clip, {"source": figure.name}, "no other armature"),
        (bpy.ops.flexor.fit_clip_file, {"filepath": str(tmp_path / "lost.fbx")}, "lost.fbx"),
        (bpy.ops.flexor.fit_clip_file, {"filepath": str(CAPTURE), "clip": "Run"}, "no clip"),
        (bpy.ops.flexor.fit_clip_file, {"filepath": str(CHARACTERS / "gltf/Fox.glb")}, "quadruped"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            operator(**arguments)
    assert len(bpy.data.actions) == actions and not figure.flexor.base_action


def test_an_fbx_that_blender_imported_gives_the_motion_of_its_file(figure):
    """The importer makes the hips of this file the object, which is turned and in centimetres."""
    path = str(CHARACTERS / "fbx/pab_run.fbx")
    bpy.ops.flexor.fit_clip_file(filepath=path)
    expected = {frame: joints(figure, frame) for frame in range(0, 20, 3)}
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    activate(figure)
    assert bpy.ops.flexor.fit_clip() == {"FINISHED"}
    assert figure.flexor.base_action.name.endswith("Fitted")
    # Blender's armature rests in mid-stride, so the two fits start from different neutral poses.
    assert worst(figure, expected) < 0.06
