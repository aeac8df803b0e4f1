"""Reading and writing F-curves, in actions with slots (Blender 4.4 on) and without."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Keyframe, Object
from numpy.typing import NDArray

from .errors import Refusal

HAS_SLOTS = "slots" in Action.bl_rna.properties
# Blender takes keys nearer than this, in frames, to be the same key.
SAME_FRAME = 0.01
# Times are single precision, so a retimed key that is this near a whole frame is on it.
WHOLE_FRAME = 0.001
# Flexor's eases, by the numbers of Blender's `CONSTANT` and `LINEAR`. All others count as smooth.
EASES = {0: "step", 1: "linear"}
INTERPOLATIONS: dict[str, Any] = {
    "SMOOTH": "BEZIER",
    "SPLINE": "BEZIER",
    "LINEAR": "LINEAR",
    "STEP": "CONSTANT",
}


def _slot_curves(action: Action, slot: Any) -> Any:
    if not HAS_SLOTS:
        return action.fcurves
    strips: Iterator[Any] = (strip for layer in action.layers for strip in layer.strips)
    bags = (strip.channelbag(slot) for strip in strips if slot)
    return next((bag.fcurves for bag in bags if bag), ())


def slot_name(obj: Object) -> str:
    """What names the object's part of its action."""
    slot = getattr(obj.animation_data, "action_slot", None)
    return slot.identifier if slot else ""


def bone_curves(action: Action, slot: str) -> Iterable[FCurve]:
    """The curves of the named slot, or else of the first slot that moves bones."""
    if not HAS_SLOTS:
        return action.fcurves
    for candidate in sorted(action.slots, key=lambda own: own.identifier != slot):
        found = _slot_curves(action, candidate)
        if any(curve.data_path.startswith("pose.bones[") for curve in found):
            return found
    return ()


def assigned(obj: Object) -> Any:
    """The collection of curves in the object's action."""
    animation = obj.animation_data
    if not animation or not animation.action:
        return ()
    return _slot_curves(animation.action, getattr(animation, "action_slot", None))


def playing(obj: Object) -> Iterator[FCurve]:
    """Every curve by which Blender itself changes the object: action, NLA strips and drivers."""
    animation = obj.animation_data
    if not animation:
        return
    yield from assigned(obj)
    yield from animation.drivers
    tracks = list(animation.nla_tracks) if animation.use_nla else []
    for track in [own for own in tracks if own.is_solo] or [own for own in tracks if not own.mute]:
        for strip in track.strips:
            if strip.action and not strip.mute:
                yield from _slot_curves(strip.action, getattr(strip, "action_slot", None))


def assign(obj: Object, action: Action | None, slot: str = "") -> None:
    animation = obj.animation_data or obj.animation_data_create()
    animation.action = action
    if HAS_SLOTS and action and action.slots:
        animation.action_slot = action.slots.get(slot) or animation.action_slot or action.slots[0]


def is_muted(curve: FCurve) -> bool:
    return curve.mute or bool(curve.group and curve.group.mute)


def is_locked(curve: FCurve) -> bool:
    return curve.lock or bool(curve.group and curve.group.lock)


def check_unblended(obj: Object) -> None:
    """Refuses an action whose keys would not play the values that they were given."""
    animation = obj.animation_data
    if not animation:
        return
    is_stack = animation.use_nla and not animation.use_tweak_mode
    if is_stack and any(track.is_solo for track in animation.nla_tracks):
        raise Refusal("An NLA track is solo, so new keys or a bake would not play")
    blend = animation.action_blend_type
    influence = animation.action_influence
    if animation.use_tweak_mode and (track := animation.nla_tracks.active):
        for strip in (own for own in track.strips if own.active):
            blend = strip.blend_type
            influence = strip.influence if strip.use_animated_influence else 1
    if blend != "REPLACE" or influence < 1:
        raise Refusal("In the NLA, give the action Blending Replace and Influence 1 to key or bake")


def check_editable(obj: Object) -> None:
    check_unblended(obj)
    action = obj.animation_data.action if obj.animation_data else None
    if action and action.library:
        raise Refusal(f'The action "{action.name}" is linked. Make it local to key it')


def ensure(obj: Object, path: str, index: int, group: str) -> FCurve:
    """The curve in the object's action. Either is made if it is missing."""
    animation = obj.animation_data or obj.animation_data_create()
    if not animation.action:
        animation.action = bpy.data.actions.new(f"{obj.name}Action")
    action = animation.action
    curves = assigned(obj)
    if curves and (curve := curves.find(path, index=index)):
        return curve
    if not HAS_SLOTS:
        return action.fcurves.new(path, index=index, action_group=group)
    curve = action.fcurve_ensure_for_datablock(obj, path, index=index)
    groups = _groups(obj)
    curve.group = groups.get(group) or groups.new(group)
    return curve


def remove_paths(obj: Object, paths: Container[str]) -> None:
    found = assigned(obj)
    if not found:
        return
    for curve in [own for own in found if own.data_path in paths]:
        found.remove(curve)
    groups = _groups(obj)
    for group in [own for own in groups if not own.channels]:
        groups.remove(group)


def _groups(obj: Object) -> Any:
    animation = obj.animation_data
    if not HAS_SLOTS:
        return animation.action.groups
    strip: Any = animation.action.layers[0].strips[0]
    return strip.channelbag(animation.action_slot).groups


def key_points(curve: FCurve) -> NDArray[np.float32]:
    """The time and the value of each key, as rows."""
    points = np.empty(2 * len(curve.keyframe_points), np.float32)
    curve.keyframe_points.foreach_get("co", points)
    return points.reshape(-1, 2)


def key_times(curve: FCurve) -> NDArray[np.float64]:
    return key_points(curve)[:, 0].astype(np.float64)


def key_eases(curve: FCurve) -> list[str]:
    """Flexor's name for each key's interpolation."""
    numbers = np.empty(len(curve.keyframe_points), np.int32)
    curve.keyframe_points.foreach_get("interpolation", numbers)
    return [EASES.get(number, "smooth") for number in numbers.tolist()]


def evaluate_all(curve: FCurve, times: NDArray[np.float64]) -> NDArray[np.float32]:
    """The curve's values at these times. Those on keys are read in bulk."""
    values = np.empty(len(times), np.float32)
    is_keyed = np.zeros(len(times), bool)
    if not curve.modifiers and curve.keyframe_points:
        points = key_points(curve)
        indices = np.searchsorted(points[:, 0], times - WHOLE_FRAME).clip(max=len(points) - 1)
        is_keyed = abs(points[indices, 0] - times) <= WHOLE_FRAME
        values = points[indices, 1]
    values[~is_keyed] = [curve.evaluate(time) for time in times[~is_keyed]]
    return values


def _index_from(curve: FCurve, time: float) -> int:
    """The index of the first key that is at this time or later."""
    keys: Any = curve.keyframe_points
    return bisect_left(range(len(keys)), time - SAME_FRAME, key=lambda index: keys[index].co.x)


def key_at(curve: FCurve | None, time: float) -> Keyframe | None:
    if not curve:
        return None
    index = _index_from(curve, time)
    key = curve.keyframe_points[index] if index < len(curve.keyframe_points) else None
    return key if key and key.co.x < time + SAME_FRAME else None


def ease_of(key: Keyframe) -> str:
    if key.interpolation != "BEZIER":
        return "STEP" if key.interpolation == "CONSTANT" else "LINEAR"
    return "SPLINE" if key.handle_right_type.startswith("AUTO") else "SMOOTH"


def put_key(curve: FCurve, frame: float, value: float, ease: str) -> None:
    """Adds a key with this ease. One that is already there gets the value, and keeps its shape."""
    if key := key_at(curve, frame):
        rise = value - key.co.y
        key.co.y = value
        key.handle_left.y += rise
        key.handle_right.y += rise
        curve.update()
        return
    key = curve.keyframe_points.insert(frame, value, options={"FAST"})
    key.interpolation = INTERPOLATIONS[ease]
    key.handle_left_type = key.handle_right_type = "AUTO_CLAMPED" if ease == "SPLINE" else "ALIGNED"
    key.handle_left.y = key.handle_right.y = key.co.y
    _space_flat_handles(curve, frame)
    curve.update()


def _space_flat_handles(curve: FCurve, frame: float) -> None:
    """Gives the flat handles on both sides of a new key a third of their span.

    X, Y and Z then share one timing, which is what keeps a goal on its straight line.
    """
    keys = curve.keyframe_points
    at = _index_from(curve, frame)
    keys[at].handle_left.x = frame - 1
    keys[at].handle_right.x = frame + 1
    for early, late in pairwise(keys[max(at - 1, 0) : at + 2]):
        third = (late.co.x - early.co.x) / 3
        if early.handle_right.y == early.co.y:
            early.handle_right.x = early.co.x + third
        if late.handle_left.y == late.co.y:
            late.handle_left.x = late.co.x - third


def action_time(obj: Object, frame: float) -> float:
    """A frame of the scene as the action counts it, which differs while an NLA strip is tweaked."""
    animation = obj.animation_data
    return animation.nla_tweak_strip_time_to_scene(frame, invert=True) if animation else frame


def action_times(obj: Object, frames: list[float]) -> NDArray[np.float64]:
    return np.array([action_time(obj, at) for at in frames] if _is_tweaking(obj) else frames, float)


def scene_frames(obj: Object, times: NDArray[np.float64]) -> list[float]:
    """Times of the action as frames of the scene."""
    if _is_tweaking(obj):
        times = np.array([obj.animation_data.nla_tweak_strip_time_to_scene(at) for at in times])
    whole = np.rint(times)
    frames: list[float] = np.where(abs(times - whole) < WHOLE_FRAME, whole, times).tolist()
    return frames


def snapped(frame: float) -> float:
    """The whole frame that this is but for rounding, or else itself."""
    return float(round(frame)) if abs(frame - round(frame)) < WHOLE_FRAME else frame


def _is_tweaking(obj: Object) -> bool:
    return bool(obj.animation_data and obj.animation_data.use_tweak_mode)
