"""The one place where channels change: Flexor's edits, written to properties and to keys."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import flexor
from bpy.types import Context, Object

from . import curves
from .channels import PIN_PLACE, SPACES, Part, Values, differs
from .errors import Refusal
from .keys import FK, IK, Keys
from .pins import Pin, fade_within, read_pins, write_pins
from .rigged import Rigged, State

WHOLE_POSE = "pose"
TRUNK = ("root", "hips", "spine")
# How long a pin in the scene takes to ease in and out.
FADE_SECONDS = 0.1


def tools_of(context: Context) -> Any:
    return context.scene.flexor  # type: ignore[attr-defined]


class Editor:
    """Edits one armature at the current frame. Make a new one for each edit."""

    def __init__(self, context: Context, obj: Object) -> None:
        self.scene, self.view_layer = context.scene, context.view_layer
        self.view_layer.update()
        self.obj, self.rigged = obj, Rigged(obj)
        self.rigged.check_free()
        self.frame = round(self.scene.frame_current_final, 3)
        self.start, self.base = self.rigged.state(), self.rigged.base_pose(self.frame)
        self.ease = tools_of(context).ease
        self.keys_itself = self.scene.tool_settings.use_keyframe_insert_auto
        self._edited: State = {}

    def part(self, name: str) -> Part:
        """The component with this name, or of this handle."""
        part = self.rigged.built.part_of_handle.get(name) or self.rigged.parts.get(name)
        if not part:
            raise Refusal(f'The rig of "{self.obj.name}" has no component or handle "{name}"')
        return part

    def apply(self, edit: flexor.Edit) -> list[flexor.EditWarning]:
        """Makes a whole edit, and keys it if auto-keying is on."""
        warnings = self.preview(edit)
        self.commit()
        return warnings

    def preview(self, edit: flexor.Edit) -> list[flexor.EditWarning]:
        """Shows an edit in place of the last one shown."""
        named = self._named_by(edit)
        state = self.start | {part.name: self._outside_fade(part) for part in named}
        channels = self.rigged.channels(state)
        warnings = channels.apply(edit, self.base)
        edited = {part.name: part.unload(channels, state[part.name]) for part in named}
        if edit.pull:
            # A pull bends the trunk too. What is planted stays put, and is not keyed.
            for name, part in self.rigged.parts.items():
                values = part.unload(channels, state[name])
                if not _is_planted(part, values) and _changed_roles(part, state[name], values):
                    edited[name] = values
        self._show({name: self.start[name] for name in self._edited} | edited)
        self._edited = edited
        return warnings

    def commit(self) -> None:
        if self.keys_itself and self._edited:
            self._key(self._edited, whole=False)

    def cancel(self) -> None:
        self._show({name: self.start[name] for name in self._edited})

    def key(self, on: str, mirror: bool = False) -> None:
        """Keys a component, or the whole pose, as it stands."""
        curves.check_editable(self.obj)
        self.preview(flexor.Edit(on, key=True, mirror=mirror))
        self._key(self._edited, whole=True)

    def delete_key(self, on: str) -> None:
        parts = self._named_by(flexor.Edit(on, key=True))
        with self._keying(parts) as keys:
            if not sum(keys.delete(part, self.frame) for part in parts):
                raise Refusal(f"There is no key on {on} at frame {self.frame:g}")
            self._mend(keys, parts, self.frame, self.frame)

    def switch_space(self, on: str, space: str) -> None:
        """From this frame up to the next switch, every key keeps its pose and follows the space."""
        part, frame = self.part(on), self.frame
        edit, keys = flexor.Edit(part.name, space=space), Keys(self.rigged)
        frames, old = keys.frames(part), self.start[part.name]["space"]
        if not frames and not self.keys_itself:
            self.preview(edit)
            return
        switched = {frame: self._applied(edit, part, self.start, frame)}
        for later in (own for own in frames if own > frame):
            if keys.sample(part, later)["space"] != old:
                break
            switched[later] = self._applied(edit, part, keys.state(later), later)
        # One curve cannot arrive in one space and leave in another, so the frame before is keyed.
        has_way_in = frame > min([self.scene.frame_start, *frames])
        way_in = self._settled(keys, part, frame - 1) if has_way_in else None
        with self._keying([part]) as keys:
            if way_in:
                keys.put(part, frame - 1, way_in, self.ease)
                keys.hold(part, frame - 1)
            for at, values in switched.items():
                keys.put(part, at, values, self.ease)
            self._show({part.name: switched[frame]})
            self._mend(keys, [part], frame, max(switched))

    def pin(self, on: str, until: int, pivot: Any = "end", to: str | None = None) -> None:
        """Holds the end where it is, up to and including a later frame."""
        part, frame, keys = self.part(on), self.frame, Keys(self.rigged)
        if until < frame:
            raise Refusal(f"The pin would end at frame {until}, before it starts at {frame:g}")
        edit = flexor.Edit(part.name, pin_until=0, pivot=pivot, to=to)
        state = self.start | {part.name: self._outside_fade(part)}
        pinned = self._applied(edit, part, state, frame)
        finish = self._settled(keys, part, until)
        # Whatever it is held on must not follow it in turn.
        for at in {until, *(own for own in self._all_frames(keys) if frame < own < until)}:
            self.rigged.channels(keys.state(at) | {part.name: pinned}).evaluate(self.base)

        pins = [pin for pin in read_pins(keys, part) if not frame <= pin.first <= until]
        for pin in pins:
            if pin.first < frame <= pin.last:
                pin.end_at(frame - 1)
        render, frames = self.scene.render, keys.frames(part)
        fade = 1 if to else max(1, round(FADE_SECONDS * render.fps / render.fps_base))
        before, after = _neighbours(frames, frame, until)
        fades = (max(1, fade_within(fade, gap)) for gap in (frame - before, after - until))
        place = {name: pinned[name] for name in PIN_PLACE}
        pins.append(Pin(place, {frame: 1.0, until: 1.0}, *fades))
        with self._keying([part]) as keys:
            keys.put(part, until, finish, self.ease)
            keys.put(part, frame, pinned, self.ease)
            write_pins(keys, part, pins)
            for at in [own for own in keys.frames(part) if frame < own <= until]:
                keys.put(part, at, self._settled(keys, part, at), self.ease)
            self._mend(keys, [part], frame, until)

    def unpin(self, on: str) -> None:
        """Removes the pin that holds this frame. Its keys stay."""
        part = self.part(on)
        with self._keying([part]) as keys:
            pins = read_pins(keys, part)
            kept = [pin for pin in pins if not pin.first <= self.frame <= pin.last]
            if len(kept) == len(pins):
                raise Refusal(f"No pin holds {part.name} at frame {self.frame:g}")
            write_pins(keys, part, kept)

    def _named_by(self, edit: flexor.Edit) -> list[Part]:
        if edit.on == WHOLE_POSE:
            named = list(self.rigged.parts.values())
        else:
            named = [self.part(edit.on)]
            other = named[0].component.other_side
            if other and (edit.mirror or edit.flip or edit.mirror_from):
                named.append(self.part(other))
        return named

    def _show(self, state: State) -> None:
        for name, values in state.items():
            self.rigged.parts[name].write(self.obj, values)

    def _outside_fade(self, part: Part) -> Values:
        """The same pose without a pin that only partly holds it, which an edit must not move."""
        values = self.start[part.name]
        if not 0 < values["pin.weight"][0] < 1:
            return values
        settled = self._applied(flexor.Edit(part.name, key=True), part, self.start, self.frame)
        return settled | {name: values[name] for name in PIN_PLACE} | {"pin.weight": (0.0,)}

    def _applied(self, edit: flexor.Edit, part: Part, state: State, frame: float) -> Values:
        channels = self.rigged.channels(state)
        channels.apply(edit, self.base if frame == self.frame else self.rigged.base_pose(frame))
        return part.unload(channels, state[part.name])

    def _settled(self, keys: Keys, part: Part, frame: float) -> Values:
        """The pose that the curves give at a frame, with FK and IK in agreement."""
        return self._applied(flexor.Edit(part.name, key=True), part, keys.state(frame), frame)

    def _all_frames(self, keys: Keys) -> set[float]:
        return {frame for part in self.rigged.parts.values() for frame in keys.frames(part)}

    @contextmanager
    def _keying(self, parts: Iterable[Part]) -> Iterator[Keys]:
        """New keys make Blender play the whole action, which would drop other unkeyed changes."""
        curves.check_editable(self.obj)
        keys, keyed = Keys(self.rigged), {part.name for part in parts}
        played = keys.state(self.frame)
        unkeyed = {
            name: values
            for name, values in self.rigged.state().items()
            if name not in keyed and _changed_roles(self.rigged.parts[name], played[name], values)
        }
        yield keys
        self.obj.update_tag(refresh={"OBJECT", "TIME"})
        self.view_layer.update()
        self._show(unkeyed)
        self.view_layer.update()

    def _key(self, state: State, whole: bool) -> None:
        parts = [self.rigged.parts[name] for name in state]
        with self._keying(parts) as keys:
            for part in parts:
                values, roles = state[part.name], FK | IK
                if part.component.mix != "synced" and not whole:
                    changed = _changed_roles(part, self.start[part.name], values)
                    roles = frozenset().union(*(side for side in (FK, IK) if side & changed))
                self._fit_pins(keys, part, values)
                keys.put(part, self.frame, values, self.ease, roles)
            self._mend(keys, parts, self.frame, self.frame)

    def _fit_pins(self, keys: Keys, part: Part, values: Values) -> None:
        """Makes the pins agree with a key. A move on a pin's first frame moves the whole pin, and
        a later one ends it. A turn lets the end turn. No fade reaches over the key."""
        frame, pins = self.frame, read_pins(keys, part)
        before = deepcopy(pins)
        for pin in pins:
            moves = differs(pin.place["pin.position"], values["pin.position"], 1e-5)
            turns = differs(pin.place["pin.rotation"], values["pin.rotation"], 1e-5)
            if frame < pin.first:
                pin.fade_in = min(pin.fade_in, max(1, pin.first - frame))
            elif frame > pin.last:
                pin.fade_out = min(pin.fade_out, max(1, frame - pin.last))
            elif frame == pin.first and (moves or turns):
                pin.place = {name: values[name] for name in PIN_PLACE}
            elif moves:
                keys.put(part, frame - 1, self._settled(keys, part, frame - 1), self.ease)
                pin.end_at(frame - 1)
            elif turns:
                pin.place["pin.turns"] = (1.0,)
        if pins != before:
            write_pins(keys, part, pins)

    def _mend(self, keys: Keys, movers: list[Part], first: float, last: float) -> None:
        """Keeps FK and IK in agreement in the keys of planted limbs, after what they hang from
        has been keyed between these frames."""
        for part in self.rigged.parts.values():
            reaches = [
                _neighbours(keys.frames(mover), first, last)
                for mover in movers
                if self._can_move(keys, mover, part)
            ]
            for frame in keys.frames(part) if reaches else ():
                if not any(before < frame < after for before, after in reaches):
                    continue
                values = keys.sample(part, frame)
                if _is_planted(part, values) and not 0 < values["pin.weight"][0] < 1:
                    settled = self._settled(keys, part, frame)
                    if _changed_roles(part, values, settled) - {"pin"}:
                        keys.put(part, frame, settled, self.ease)

    def _can_move(self, keys: Keys, mover: Part, part: Part) -> bool:
        if mover is part or part.component.kind == "bone":
            return False
        found = [keys.curve(part.fields[name]) for name in ("space", "pin.to")]
        numbers = [key.co.y for curve in found if curve for key in curve.keyframe_points]
        follows_a_bone = max(numbers, default=0) >= len(SPACES)
        # A limb that hangs loose in the file is still carried by the trunk.
        return (
            follows_a_bone
            or mover.name in TRUNK
            or self.rigged.built.hierarchy.is_below(
                part.component.bones[0], mover.component.bones[0]
            )
        )


def _neighbours(frames: list[float], first: float, last: float) -> tuple[float, float]:
    before = max((frame for frame in frames if frame < first), default=-math.inf)
    return before, min((frame for frame in frames if frame > last), default=math.inf)


def _is_planted(part: Part, values: Values) -> bool:
    """Whether its end stays behind when what it hangs from moves."""
    return part.space(values) != "parent" or values["pin.weight"][0] > 0


def _changed_roles(part: Part, before: Values, after: Values) -> set[str]:
    return {own.role for name, own in part.fields.items() if differs(before[name], after[name])}
