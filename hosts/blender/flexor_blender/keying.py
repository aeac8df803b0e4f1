"""Translates between an action's curves and the timeline that Flexor's rules of keying work on.

The curves are what is stored. Flexor decides which keys and pins an edit changes, and only those
are written.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Scene
from flexor._keying import KeyChange, KeyList, PinChange, PinSpan, Timeline, Track, TrackChange

from . import curves
from .channels import Part, differs
from .keys import FK, IK, Keys
from .pins import Pin, read_pins, write_pins

NO_KEYS = KeyList(times=[], eases=[], spaces=[], values=np.zeros(0, np.float32))


def read_timeline(keys: Keys, scene: Scene, ease: Any, frame: float) -> Timeline:
    """The action as it stands. `ease` is that of new keys, and `frame` is the current one."""
    rigged = keys.rigged
    return Timeline(
        rig=rigged.built.rig,
        fps=scene.render.fps / scene.render.fps_base,
        start=scene.frame_start,
        ease=ease.lower(),
        tracks=[_read_track(keys, part, frame) for part in rigged.parts.values()],
        play=lambda at: rigged.sample(keys.state(at), at),
    )


def _key_roles(part: Part, is_fk: bool) -> frozenset[str]:
    """The roles of the fields that one of a track's keys holds."""
    if part.component.mix == "synced":
        return FK | IK
    return FK if is_fk else IK


def _read_track(keys: Keys, part: Part, frame: float) -> Track:
    is_layered = part.component.mix != "synced"
    return Track(
        component=part.name,
        keys=_read_keys(keys, part, frame, is_fk=False),
        fk_keys=_read_keys(keys, part, frame, is_fk=True) if is_layered else NO_KEYS,
        pins=[_pin_span(part, pin) for pin in read_pins(keys, part)],
    )


def _read_keys(keys: Keys, part: Part, frame: float, is_fk: bool) -> KeyList:
    """A component's curves may be keyed on different frames. Its keys are those of the leading
    curve, both ends of each switch of space, and any key at the current frame. Their values are
    what all the curves play there."""
    leader = keys.curve(keys.leader(part, FK if is_fk else IK))
    eases: dict[float, Any] = {}
    if leader:
        frames = curves.scene_frames(keys.obj, curves.key_times(leader))
        eases.update(zip(frames, curves.key_eases(leader), strict=True))
    if not is_fk:
        for early, late in keys.switches(part):
            eases.setdefault(early, "smooth")
            eases.setdefault(late, "smooth")
        eases.update((early, "smooth") for early, _ in keys.blended_switches(part))
    if frame not in eases and keys.has_key(part, _key_roles(part, is_fk), frame):
        eases[frame] = "smooth"
    if not eases:
        return NO_KEYS

    frames = sorted(eases)
    times = curves.action_times(keys.obj, frames)
    columns = [keys.column(field, axis, times) for field, axis in part.channel_fields]
    numbers = keys.column(part.fields["space"], 0, times).tolist()
    spaces = {number: part.space({"space": (number,)}) for number in set(numbers)}
    return KeyList(
        times=frames,
        eases=[eases[at] for at in frames],
        spaces=[spaces[number] for number in numbers],
        values=np.stack(columns, axis=1).ravel(),
    )


def _pin_span(part: Part, pin: Pin) -> PinSpan:
    hold = part.hold(pin.place | {"pin.weight": (1.0,)})
    return PinSpan(
        first=pin.first, last=pin.last, fade_in=pin.fade_in, fade_out=pin.fade_out, hold=hold
    )


def write_track(
    keys: Keys,
    change: TrackChange,
    frame: float | None = None,
    space: str | None = None,
    every_channel: bool = False,
) -> None:
    """Writes one component's changed keys and pins.

    New keys, and the key at the edit's `frame`, are written in all the fields that are in use, or
    with `every_channel` in all. Other keys are written only in the fields that differ. `space` is
    the one that the edit switches to.
    """
    part = keys.rigged.parts[change.component]
    for key in change.keys:
        fields = part.fields_of(_key_roles(part, key.is_fk))
        if key.values is None:
            keys.delete(fields, key.time)
            continue
        is_edited = frame is not None and abs(key.time - frame) < curves.SAME_FRAME
        _write_key(keys, part, key, is_edited, space, every_channel)
        if key.ease and not key.is_new:
            keys.set_ease(fields, key.time, key.ease.upper())
    if change.pins is not None:
        old = read_pins(keys, part)
        pins = [_changed_pin(part, pin, old) for pin in change.pins]
        unchanged = {index for index, pin in enumerate(change.pins) if not pin.is_changed}
        write_pins(keys, part, pins, unchanged)


def _write_key(
    keys: Keys, part: Part, key: KeyChange, is_edited: bool, space: str | None, every_channel: bool
) -> None:
    played = keys.sample(part, key.time)
    values = played | part.channel_values(key.values or ())
    # A deleted bone reads as the world, but keeps its number until the space is switched.
    stays_on_deleted_bone = played["space"][0] in part.lost and key.space == "world" != space
    if key.space and not stays_on_deleted_bone:
        values["space"] = (part.spaces.index(key.space),)

    only = None
    if is_edited and every_channel:
        only = set(part.fields)
    elif not (is_edited or key.is_new):
        only = {name for name in values if differs(played[name], values[name])}
    roles = _key_roles(part, key.is_fk)
    for side in (side for side in (FK, IK) if side <= roles):
        keys.put(part, side, key.time, values, (key.ease or "smooth").upper(), only)
    if is_edited:
        # A field that is back at its default may have no curve to show that.
        part.write(keys.obj, {field.name: values[field.name] for field in part.fields_of(roles)})


def _changed_pin(part: Part, change: PinChange, old: list[Pin]) -> Pin:
    """A pin that was there keeps the weights that the animator gave it."""
    weights = {change.first: 1.0, change.last: 1.0}
    pin = Pin(part.place_of(change.hold), weights, change.fade_in, change.fade_out)
    if change.origin is None:
        return pin
    origin = old[change.origin]
    if not change.is_changed:
        return origin
    before = {at: own for at, own in origin.weights.items() if at < change.last - curves.SAME_FRAME}
    weights = before | {change.last: origin.weights[max(before, default=origin.first)]}
    is_on_deleted_bone = change.hold.weight == 0
    return replace(pin, weights=weights, place=origin.place if is_on_deleted_bone else pin.place)
