"""Drives a real Blender window with simulated events, and saves screenshots.

blender --factory-startup --enable-event-simulate --python window.py -- ZIP MANNEQUIN.glb FOLDER
"""

import importlib
import os
import sys
import traceback
import zipfile
from functools import partial
from itertools import islice
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler, Matrix, Vector

ZIP, CHARACTER, FOLDER = map(Path, sys.argv[sys.argv.index("--") + 1 :])
WINDOW = bpy.context.window


def install():
    """Debian's Blender is older than extensions, so this unpacks the zip as a newer one would."""
    zipfile.ZipFile(ZIP).extractall(FOLDER / "modules/flexor_blender")
    for wheel in (FOLDER / "modules/flexor_blender/wheels").iterdir():
        zipfile.ZipFile(wheel).extractall(FOLDER / "modules")
    sys.path.insert(0, str(FOLDER / "modules"))
    addon = importlib.import_module("flexor_blender")
    # A script cannot choose the sidebar's tab, so the panels go on the one that is open.
    addon.panels.Sidebar.bl_category = "Item"
    addon.register()
    return addon


def view():
    area = next(area for area in WINDOW.screen.areas if area.type == "VIEW_3D")
    return area, next(region for region in area.regions if region.type == "WINDOW")


def in_view():
    area, region = view()
    return bpy.context.temp_override(window=WINDOW, area=area, region=region)


def hero():
    return bpy.data.objects["Hero"]


def joint(name, obj=None):
    obj = obj or hero()
    return obj.matrix_world @ obj.pose.bones[name].head


def pixel_of(point):
    """By Blender's own projection."""
    area, region = view()
    return location_3d_to_region_2d(region, area.spaces.active.region_3d, point)


def grip(addon, part):
    with in_view():
        seen = addon.viewport.View(bpy.context, hero())
        x, y = seen.controls.grip(seen.posed, seen.camera, part)
        scale = addon.viewport.pixel_scale(bpy.context)
    return Vector((x * scale, view()[1].height - y * scale))


def send(kind, value, pixel, **keys):
    region = view()[1]
    x, y = region.x + round(pixel[0]), region.y + round(pixel[1])
    WINDOW.event_simulate(kind, value, x=x, y=y, **keys)
    yield


def tap(kind, pixel, **keys):
    yield from send("MOUSEMOVE", "NOTHING", pixel)
    yield from send(kind, "PRESS", pixel, **keys)
    yield from send(kind, "RELEASE", pixel, **keys)


def hold_and_move(start, end):
    yield from send("MOUSEMOVE", "NOTHING", start)
    yield from send("LEFTMOUSE", "PRESS", start)
    for share in (0.5, 1):
        yield from send("MOUSEMOVE", "NOTHING", start.lerp(end, share))


def drag(start, end):
    yield from hold_and_move(start, end)
    yield from send("LEFTMOUSE", "RELEASE", end)


def screenshot(name):
    """Saves the window, and gives its pixels from the bottom left of the region."""
    yield
    with in_view():
        bpy.ops.screen.screenshot(filepath=str(FOLDER / name))
    image, region = bpy.data.images.load(str(FOLDER / name)), view()[1]
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    return pixels.reshape(image.size[1], image.size[0], 4)[region.y :, region.x :, :3]


def set_up():
    # The glTF importer of Blender 3.4 uses a name that Debian's NumPy has dropped.
    np.bool = bool
    for obj in [obj for obj in bpy.data.objects if obj.type != "CAMERA"]:
        bpy.data.objects.remove(obj)
    with in_view():
        bpy.ops.import_scene.gltf(filepath=str(CHARACTER))
    obj = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    bpy.context.view_layer.objects.active, obj.name = obj, "Hero"
    obj.animation_data_clear()
    obj.show_in_front, obj.data.display_type = False, "WIRE"
    for child in obj.children:
        child.select_set(False)
    obj.location, obj.scale = (0.5, 0, 0), [2] * 3
    space = view()[0].spaces.active
    space.show_region_ui = True
    space.overlay.show_cursor = False
    look_at_hero()
    set_fine_drawing(False)
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True


def look_at_hero():
    eye = view()[0].spaces.active.region_3d
    eye.view_location, eye.view_distance = (0.9, 0, 1.5), 4.7
    eye.view_rotation = Euler((1.35, 0, 0.55)).to_quaternion()


def set_fine_drawing(state):
    """A software renderer spends most of its time on these."""
    overlay, system = view()[0].spaces.active.overlay, bpy.context.preferences.system
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_ortho_grid = state
    system.viewport_aa, system.use_overlay_smooth_wire = "FXAA" if state else "OFF", state


def steps():
    addon = install()
    set_up()
    yield from tap("ESC", (300, 300))
    with in_view():
        bpy.ops.flexor.rig("EXEC_DEFAULT", True)
    yield

    print("A handle follows the pointer, and is keyed")
    start, foot = pixel_of(joint("Hand.L")), joint("Foot.L")
    end = start + Vector((-40, 70))
    yield from drag(start, end)
    assert hero().flexor.handle == "arm.L.wrist"
    assert (pixel_of(joint("Hand.L")) - end).length < 1.5
    assert hero().animation_data.action.fcurves.find('["arm.L.goal"]')

    print("One undo takes the drag back")
    yield from tap("Z", end, ctrl=True)
    assert (pixel_of(joint("Hand.L")) - start).length < 0.01
    yield from tap("Z", end, ctrl=True, shift=True)
    assert (pixel_of(joint("Hand.L")) - end).length < 1.5

    print("An arrow moves along its axis, and Escape puts it back")
    bpy.context.scene.flexor.orientation = "world"
    hero().flexor.handle = "hips"
    yield
    before, start = joint("Hips"), grip(addon, "z")
    yield from hold_and_move(start, start + Vector((15, -45)))
    moved = joint("Hips") - before
    assert moved.z < -0.1 and moved.xy.length < 1e-5, moved
    assert (joint("Foot.L") - foot).length < 1e-4
    yield from tap("ESC", start)
    yield from send("LEFTMOUSE", "RELEASE", start)
    assert (joint("Hips") - before).length < 1e-6
    yield from drag(start, start + Vector((0, -35)))

    print("R on a bone shows its handle's rings, and a ring turns the joint")
    hero().data.bones["UpperArm.R"].select = True
    yield from tap("R", (300, 300))
    assert (bpy.context.scene.flexor.tool, hero().flexor.handle) == ("rotate", "arm.R.shoulder")
    pivot, elbow, start = joint("UpperArm.R"), joint("Forearm.R"), grip(addon, "view")
    spoke = start - pixel_of(pivot)
    spoke.rotate(Matrix.Rotation(-0.9, 2))
    yield from hold_and_move(start, pixel_of(pivot) + spoke)
    yield from screenshot("turning.png")
    yield from send("LEFTMOUSE", "RELEASE", pixel_of(pivot) + spoke)
    turn = (pixel_of(joint("Forearm.R")) - pixel_of(pivot)).angle(pixel_of(elbow) - pixel_of(pivot))
    assert abs(turn - 0.9) < 0.1, turn

    print("Handles stay under the pointer in a flat view, and through a shifted camera")
    eye, camera = view()[0].spaces.active.region_3d, bpy.context.scene.camera
    camera.location, camera.rotation_euler, camera.data.shift_x = (0, -9, 2), (1.55, 0, 0), 0.1
    yield from tap("G", (300, 300))
    for kind in ("ORTHO", "CAMERA", "PERSP"):
        eye.view_perspective, hero().flexor.handle = kind, ""
        yield
        start = pixel_of(joint("Hand.L"))
        yield from drag(start, start + Vector((-6, 8)))
        assert (pixel_of(joint("Hand.L")) - start - Vector((-6, 8))).length < 1.5, kind

    print("I keys the component, and the manipulator is drawn")
    look_at_hero()
    set_fine_drawing(True)
    bpy.context.scene.frame_set(20)
    hero().flexor.handle = "leg.L.ankle"
    yield from tap("I", (300, 300))
    assert hero().animation_data.action.fcurves.find('["leg.L.goal"]').range()[0] == 20
    bpy.context.scene.frame_set(40)
    bpy.context.scene.flexor.roll = 30
    with in_view():
        bpy.ops.flexor.pin(until=80, pivot="toe")
    yield from send("MOUSEMOVE", "NOTHING", (100, 100))
    pixels = yield from screenshot("blender.png")
    x, y = (round(part) for part in grip(addon, "z"))
    red, green, blue = pixels[y - 3 : y + 4, x - 3 : x + 4].reshape(-1, 3).T
    assert (blue - np.maximum(red, green)).max() > 0.2
    set_fine_drawing(False)

    print("A and I key the whole pose and the other bones, in one undo step")
    for kind in "AI":
        yield from tap(kind, (300, 300))
    for path in ('["arm.R.path"]', 'pose.bones["Ponytail1"].location'):
        assert hero().animation_data.action.fcurves.find(path).range()[1] == 40
    yield from tap("Z", (300, 300), ctrl=True)
    assert not hero().animation_data.action.fcurves.find('["arm.R.path"]')
    assert hero().animation_data.action.fcurves.find('["leg.L.pin.weight"]')
    yield from tap("A", (300, 300), alt=True)

    print("A render on its own thread gives the same frames as one that blocks")
    threaded = yield from rendered("threaded", "INVOKE_DEFAULT")
    blocking = yield from rendered("blocking", "EXEC_DEFAULT")
    assert threaded == blocking and threaded[0] != threaded[1]

    print("Two armatures share Pose Mode")
    twin = hero().copy()
    twin.data, twin.location.x = hero().data.copy(), -1
    twin.animation_data_clear()
    bpy.context.scene.collection.objects.link(twin)
    with in_view():
        bpy.ops.object.mode_set(mode="OBJECT")
        twin.select_set(True)
        bpy.ops.object.mode_set(mode="POSE")
    yield
    hand, start = joint("Hand.L"), pixel_of(joint("Hand.R", twin))
    yield from drag(start, start + Vector((30, 0)))
    assert (pixel_of(joint("Hand.R", twin)) - start - Vector((30, 0))).length < 1.5
    assert bpy.context.view_layer.objects.active == twin and joint("Hand.L") == hand


def rendered(name, how):
    """The outline of the figure at frames 20 and 40."""
    scene, finished = bpy.context.scene, []
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.samples, scene.cycles.use_denoising = 1, False
    scene.render.resolution_x = scene.render.resolution_y = 200
    scene.frame_start, scene.frame_end, scene.frame_step = 20, 40, 20
    scene.render.filepath = f"{FOLDER / name}/"
    bpy.context.preferences.view.render_display_type = "NONE"
    bpy.app.handlers.render_complete.append(lambda *_: finished.append(True))
    with in_view():
        bpy.ops.render.render(how, animation=True)
    while not finished or bpy.app.is_job_running("RENDER"):
        yield
    images = [bpy.data.images.load(str(path)) for path in sorted((FOLDER / name).iterdir())]
    return [image.pixels[:][3::4] for image in images]


def run(remaining):
    try:
        next(remaining)
        return 0.05
    except StopIteration:
        (FOLDER / "passed").touch()
        status = 0
    except Exception:
        traceback.print_exc()
        next(islice(screenshot("failed.png"), 1, None), None)
        status = 1
    sys.stdout.flush()
    os._exit(status)


bpy.app.timers.register(partial(run, steps()), first_interval=1, persistent=True)
