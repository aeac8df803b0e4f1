"""What the tests do to a scene, and read from it. Places are Blender's, in the world."""

import importlib
import os
from pathlib import Path

import bpy
from mathutils import Vector

ADDON = "bl_ext.user_default.flexor"
ROOT = Path(__file__).resolve().parents[3]
PROGRAM = os.environ.get("FLEXOR_PROGRAM", ROOT / "target/debug/flexor")
CHARACTERS = ROOT.parent / "shared/characters"


def addon(module):
    return importlib.import_module(f"{ADDON}.{module}")


def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end, scene.frame_current = 30, 0, 30, 0


def load(path, clip=None):
    """Imports a glTF, and gives its armature, playing the clip or else at rest."""
    objects, actions = set(bpy.data.objects), set(bpy.data.actions)
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    obj = next(own for own in set(bpy.data.objects) - objects if own.type == "ARMATURE")
    obj.animation_data_clear()
    for bone in obj.pose.bones:
        bone.matrix_basis.identity()
    if clip:
        action = next(own for own in set(bpy.data.actions) - actions if own.name.startswith(clip))
        obj.animation_data_create().action = action
        obj.animation_data.action_slot = action.slots[f"OB{obj.name}"]
    activate(obj)
    return obj


def activate(obj):
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.select_all(action="DESELECT")
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj


def rig(obj):
    activate(obj)
    assert bpy.ops.flexor.rig() == {"FINISHED"}
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    return obj


def go(frame):
    bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)


def edit(obj, frame, on, **operation):
    """Does what a drag does, with its vectors given in the world."""
    import flexor

    if frame is not None:
        go(frame)
    editor = addon("editing").Editor(bpy.context, obj)
    to_rig = editor.rigged.to_world.inverted()
    if "move_to" in operation:
        operation["move_to"] = to_rig @ Vector(operation["move_to"])
    if "move_by" in operation:
        operation["move_by"] = to_rig.to_3x3() @ Vector(operation["move_by"])
    if "rotate_by" in operation:
        axis, degrees = operation["rotate_by"]
        operation["rotate_by"] = to_rig.to_3x3() @ Vector(axis), degrees
    return editor.apply(flexor.Edit(on, **operation))


def joints(obj, frame=None):
    """Where Blender itself puts each bone."""
    if frame is not None:
        go(frame)
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return {bone.name: shown.matrix_world @ bone.head for bone in shown.pose.bones}


def joint(obj, name, frame=None):
    return joints(obj, frame)[name]


def farthest(one, other):
    return max((one[name] - other[name]).length for name in one)


def keyed_frames(obj, prop):
    action = obj.animation_data.action if obj.animation_data else None
    curve = action.fcurves.find(f'["{prop}"]') if action else None
    return [key.co.x for key in curve.keyframe_points] if curve else []


def problems():
    return [text for text, _ in addon("panels").problems(bpy.context)]
