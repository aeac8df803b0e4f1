"""Baking the rig to an action on the bones, which plays without the add-on."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Action, Context, Keyframe, Object, PoseBone
from mathutils import Euler

from . import curves
from .base import bone_path, transform_paths
from .bones import Fields, fields_of
from .errors import Refusal
from .rigged import Rigged, settings_of
from .rigging import copy_action


def bake(context: Context, obj: Object, first: int, last: int, name: str) -> Action:
    """Plays the scene, so that drivers and the NLA count. The bake then takes the rig's place."""
    if last < first:
        raise Refusal(f"The bake would end at frame {last}, before it starts at {first}")
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        raise Refusal("Leave the NLA's tweak mode before baking")
    curves.check_unblended(obj)
    rigged, scene = Rigged(obj), context.scene
    bones = [rigged.pose_bones[index] for index in sorted(rigged.owned_bones)]
    now = scene.frame_current, scene.frame_subframe
    # Time Stretching makes these differ from the scene's frames.
    frames: list[float] = []
    samples: list[list[Fields]] = [[] for _ in bones]
    try:
        for frame in range(first, last + 1):
            scene.frame_set(frame)
            frames.append(scene.frame_current_final)
            # The handler has done this too, but it keeps its errors to itself.
            rigged.pose(scene.frame_current_final, obj)
            for bone, own in zip(bones, samples, strict=True):
                own.append(fields_of(bone))
    finally:
        scene.frame_set(now[0], subframe=now[1])

    live, slot = obj.animation_data.action if obj.animation_data else None, curves.slot_name(obj)
    action = copy_action(obj, name)
    action.use_fake_user = True
    channels = {field.path for part in rigged.parts.values() for field in part.fields.values()}
    # Muted curves may be left on the bones.
    curves.remove_paths(obj, channels | transform_paths(bone.name for bone in bones).keys())
    for bone, own in zip(bones, samples, strict=True):
        key_bone(obj, bone, frames, own)
    rigged.settings.live_action, rigged.settings.live_slot = live, slot
    rigged.settings.enabled = False
    obj.update_tag(refresh={"OBJECT", "TIME"})
    return action


def resume(obj: Object) -> None:
    """Goes back from a bake to the rig and its keys."""
    settings = settings_of(obj)
    curves.assign(obj, settings.live_action, settings.live_slot)
    settings.live_action, settings.enabled = None, True
    obj.update_tag(refresh={"OBJECT", "TIME"})


def key_bone(obj: Object, bone: PoseBone, frames: Sequence[float], samples: list[Fields]) -> None:
    """Gives a bone that has no curves in the object's action these values, one for each frame."""
    for field in samples[0]:
        rows = _unbroken(bone, field, [fields[field] for fields in samples])
        for axis in range(rows.shape[1]):
            curve = curves.ensure(obj, bone_path(bone.name, field), axis, bone.name)
            _fill(curve, frames, rows[:, axis])


def _unbroken(bone: PoseBone, field: str, rows: list[list[float]]) -> Any:
    """The same rotations, each written in the way that is nearest the one before."""
    for index in range(1, len(rows)):
        last, row = rows[index - 1], rows[index]
        if field == "rotation_euler":
            order: Any = bone.rotation_mode
            turn = Euler(row, order).to_quaternion()
            rows[index] = list(turn.to_euler(order, Euler(last, order))[:])
        elif field == "rotation_quaternion" and np.dot(last, row) < 0:
            rows[index] = [-part for part in row]
        elif field == "rotation_axis_angle":
            sign = -1 if np.dot(last[1:], row[1:]) < 0 else 1
            angle, *axis = (sign * part for part in row)
            rows[index] = [angle + math.tau * round((last[0] - angle) / math.tau), *axis]
    return np.array(rows, np.float32)


def _fill(curve: Any, frames: Sequence[float], values: Any) -> None:
    # A channel that never moves needs only one key.
    count = len(values) if np.ptp(values) > 0 else 1
    keys = np.column_stack([frames, values])[:count].astype(np.float32)
    curve.keyframe_points.add(count)
    curve.keyframe_points.foreach_set("co", keys.ravel())
    interpolation: Any = Keyframe.bl_rna.properties["interpolation"]
    linear = interpolation.enum_items["LINEAR"].value
    curve.keyframe_points.foreach_set("interpolation", [linear] * count)
    curve.update()
