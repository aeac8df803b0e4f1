"""Scrubbing, rendering, undo, the base pose, baking and old files."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Vector
from scene import (
    ADDON,
    CHARACTERS,
    activate,
    edit,
    empty_scene,
    farthest,
    go,
    joint,
    joints,
    load,
    problems,
    rig,
)

NEAR = 2e-5
PLACES = {0: (0.2, -0.3, 1.1), 1: (0.6, -0.1, 1.3), 2: (0.3, -0.1, 1.8)}


@pytest.fixture
def waving(figure):
    for frame, place in PLACES.items():
        edit(figure, frame, "arm.L.wrist", move_to=place)
    bpy.context.scene.frame_end = 2
    return figure


def check_wave(obj):
    for frame in (2, 0, 1, 0, 2, 1):
        assert (joint(obj, "Hand.L", frame) - Vector(PLACES[frame])).length < NEAR


def test_scrubbing_has_no_lag_and_writes_no_channel(waving):
    def channels():
        return {name: np.array(value).tolist() for name, value in waving.items() if "." in name}

    go(1)
    before, pose = channels(), joints(waving)
    check_wave(waving)
    assert channels() == before
    assert joints(waving) == pose


def test_an_edited_curve_or_a_driver_shows_at_once(figure):
    edit(figure, 0, "hips", move_by=(0, 0, -0.1))
    height = joint(figure, "Hips").z
    figure.animation_data.action.fcurves.find('["hips.move"]', index=1).keyframe_points[
        0
    ].co.y = -0.3
    assert joint(figure, "Hips").z == pytest.approx(height - 0.2, abs=NEAR)
    figure.driver_add('["root.move"]', 0).driver.expression = "frame / 10"
    assert joint(figure, "Hips", 7).x == pytest.approx(0.7, abs=NEAR)


def rendered(folder):
    scene = bpy.context.scene
    scene.render.filepath = f"{folder}/"
    bpy.ops.render.render(animation=True)
    images = [bpy.data.images.load(str(path)) for path in sorted(folder.iterdir())]
    return [np.array(image.pixels)[3::4] for image in images]


@pytest.mark.parametrize("hidden", [False, True])
def test_each_rendered_frame_is_that_of_the_bake(waving, tmp_path, hidden):
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location, scene.camera.rotation_euler = (0.2, -2, 1.4), (np.pi / 2, 0, 0)
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.samples, scene.cycles.use_denoising = 1, False
    scene.render.resolution_x = scene.render.resolution_y = 96
    waving.hide_render = hidden
    live = rendered(tmp_path / "live")
    bpy.ops.flexor.bake()
    baked = rendered(tmp_path / "baked")
    differences = [[int((abs(one - other) > 0.5).sum()) for other in baked] for one in live]
    assert np.diag(differences).tolist() == [0, 0, 0]
    assert min(differences[0][1], differences[1][2]) > 50


def test_cloth_is_simulated_on_the_pose_of_its_own_frame(waving):
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.mesh.primitive_plane_add(size=0.1)
    cloth = bpy.context.object
    for name in ("Hand.L", "Pinned"):
        cloth.vertex_groups.new(name=name).add(range(4), 1, "REPLACE")
    cloth.modifiers.new("Skin", "ARMATURE").object = waving
    simulation = cloth.modifiers.new("Cloth", "CLOTH")
    simulation.settings.vertex_group_mass, simulation.point_cache.frame_start = "Pinned", 0

    def corner(frame):
        go(frame)
        return cloth.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices[0].co.copy()

    simulated = [corner(frame) for frame in PLACES]
    cloth.modifiers.remove(simulation)
    assert all((corner(frame) - own).length < NEAR for frame, own in enumerate(simulated))


def test_disabling_the_extension_loses_nothing(waving, tmp_path):
    name, path = waving.name, str(tmp_path / "shot.blend")
    bpy.ops.preferences.addon_disable(module=ADDON)
    try:
        bpy.ops.wm.save_as_mainfile(filepath=path)
        bpy.ops.wm.open_mainfile(filepath=path)
    finally:
        bpy.ops.preferences.addon_enable(module=ADDON)
    check_wave(bpy.data.objects[name])


def test_undo_and_redo(armature):
    name, rest = armature.name, joints(armature)
    bpy.ops.ed.undo_push()
    rig(armature)
    bpy.ops.ed.undo_push()
    edit(armature, 0, "arm.L.wrist", move_to=PLACES[0])
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert farthest(joints(bpy.data.objects[name], 0), rest) < NEAR
    bpy.ops.ed.undo()
    assert not bpy.data.objects[name].flexor.stored
    bpy.ops.ed.redo()
    bpy.ops.ed.redo()
    assert (joint(bpy.data.objects[name], "Hand.L", 0) - Vector(PLACES[0])).length < NEAR


def test_a_bake_can_be_left_and_made_again(waving):
    keys = waving.animation_data.action
    bpy.ops.flexor.bake(name="Wave")
    baked = waving.animation_data.action
    assert baked.name == "Wave"
    assert all(curve.data_path.startswith("pose.bones") for curve in baked.fcurves)
    check_wave(waving)
    bpy.ops.flexor.resume()
    assert waving.animation_data.action == keys
    check_wave(waving)
    with pytest.raises(RuntimeError, match="before it starts"):
        bpy.ops.flexor.bake(start=5, end=1)


def test_keys_play_from_the_nla_and_can_be_tweaked_there(waving):
    animation = waving.animation_data
    track = animation.nla_tracks.new()
    strip = track.strips.new("Wave", 10, animation.action)
    animation.action = None
    assert (joint(waving, "Hand.L", 11) - Vector(PLACES[1])).length < NEAR
    bpy.ops.flexor.bake(start=10, end=12)
    assert (joint(waving, "Hand.L", 12) - Vector(PLACES[2])).length < NEAR
    bpy.ops.flexor.resume()
    animation.nla_tracks.active, strip.select = track, True
    animation.use_tweak_mode = True
    edit(waving, 11, "arm.L.wrist", move_to=PLACES[0])
    assert (joint(waving, "Hand.L", 11) - Vector(PLACES[0])).length < NEAR
    assert tuple(strip.action.frame_range) == (0, 2)


def test_an_existing_action_becomes_the_base_and_comes_back():
    obj = load(CHARACTERS / "gltf/Fox.glb", "Walk")
    for frame in (0, 20):
        obj.location.x = frame
        obj.keyframe_insert("location", frame=frame)
    walk, curves = obj.animation_data.action, len(obj.animation_data.action.fcurves)
    before = {frame: joints(obj, frame) for frame in (0, 7.5, 15)}
    size = 50

    def plays_as_before():
        return all(farthest(joints(obj, at), own) < NEAR * size for at, own in before.items())

    rig(obj)
    assert obj.flexor.base_action == walk and plays_as_before()
    edit(obj, 0, "root", move_by=(0, 0, 5))
    for frame, expected in before.items():
        lift = joint(obj, "b_Head_05", frame) - expected["b_Head_05"]
        assert (lift - Vector((0, 0, 5))).length < NEAR * size
    bpy.ops.flexor.remove()
    assert obj.animation_data.action == walk and len(walk.fcurves) == curves
    assert plays_as_before()
    assert not [name for name in obj.keys() if "." in name]  # noqa: SIM118


def test_the_rig_rests_under_an_action_on_its_bones_until_that_is_the_base(figure):
    rest = joints(figure)
    for bone in (figure.pose.bones["Ponytail1"], figure.pose.bones["Hips"]):
        bone.location.x = 0.25
        bone.keyframe_insert("location")
    assert 'moves "Hips"' in problems()[0]
    with pytest.raises(RuntimeError, match="rests"):
        bpy.ops.flexor.key(on="pose")
    played = joints(figure, 0)
    bpy.ops.flexor.use_as_base()
    assert not problems()
    assert farthest(joints(figure, 3), played) < NEAR
    figure.flexor.base_action = None
    assert farthest(joints(figure), rest) < NEAR


def test_bones_outside_the_rig_stay_the_animators(waving):
    bone = waving.pose.bones["Ponytail1"]
    bone.location.x = 0.25
    check_wave(waving)
    assert bone.location.x == 0.25


def test_a_linked_character_is_posed_through_an_override(figure, tmp_path):
    name, path = figure.name, str(tmp_path / "library.blend")
    activate(figure)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    empty_scene()
    with bpy.data.libraries.load(path, link=True) as (_, linked):
        linked.objects = [name]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    obj = linked.objects[0].override_create(remap_local_usages=True)
    activate(obj)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    for frame, place in PLACES.items():
        edit(obj, frame, "arm.L.wrist", move_to=place)
    obj.flexor.handle = "arm.L.wrist"
    bpy.ops.flexor.pin(until=9)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = False
    edit(obj, 0, "arm.R.wrist", move_to=(-0.2, -0.3, 1.1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    obj = bpy.data.objects[name, None]
    check_wave(obj)
    assert (joint(obj, "Hand.R") - Vector((-0.2, -0.3, 1.1))).length < NEAR
    go(5)
    assert obj["arm.L.pin.weight"] == 1


def test_a_file_of_format_one_still_plays():
    """Never make this sample again. A new format gets a sample of its own."""
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("format-1.blend")))
    obj = bpy.context.object
    assert json.loads(obj.flexor.stored)["version"] == 1
    assert not problems()
    # Where its wrists were dragged to. The left is pinned, and the right follows the head.
    for frame, bone, place in [
        (0, "Hand.L", (0.2, -0.3, 1.1)),
        (10, "Hand.L", (0.4, -0.2, 1.2)),
        (15, "Hand.L", (0.4, -0.2, 1.2)),
        (20, "Hand.R", (-0.25, -0.25, 1.4)),
    ]:
        assert (joint(obj, bone, frame) - Vector(place)).length < NEAR


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"version":1', '"version":2', 1), "format version 2"),
        (lambda text: text[:100], "damaged"),
    ],
)
def test_a_newer_or_damaged_rig_is_refused_and_kept(waving, change, message):
    pose = joints(waving, 0)
    waving.flexor.stored = text = change(waving.flexor.stored)
    assert joints(waving, 2) == pose
    assert message in problems()[0]
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.flexor.rig()
    assert waving.flexor.stored == text
    bpy.ops.flexor.remove()
    rig(waving)
    check_wave(waving)
