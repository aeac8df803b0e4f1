"""The one place where channels change: Flexor's edits, written to properties and to keys."""

from copy import deepcopy
from typing import Any

import flexor
from bpy.types import Context, Object

from .channels import PIN_PLACE, Part, Values, differs
from .errors import Refusal
from .keying import Keying, changed_roles, is_planted, neighbours
from .keys import FK, IK, Keys
from .pins import Pin, fade_within, read_pins, write_pins
from .rigged import State

WHOLE_POSE = "pose"
# How long a pin in the scene takes to ease in and out.
FADE_SECONDS = 0.1


def tools_of(context: Context) -> Any:
    return context.scene.flexor  # type: ignore[attr-defined]


class Editor(Keying):
    """Edits one armature at the current frame. Make a new one for each edit."""

    def __init__(self, context: Context, obj: Object) -> None:
        super().__init__(context, obj, tools_of(context).ease)
        self.start = self.rigged.state()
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
        try:
            self.commit()
        except Refusal:
            self.cancel()
            raise
        return warnings

    def preview(self, edit: flexor.Edit) -> list[flexor.EditWarning]:
        """Shows an edit in place of the last one shown."""
        named = self._named_by(edit)
        state = self.start | {part.name: self._outside_fade(part) for part in named}
        channels = self.rigged.channels(state)
        warnings = channels.apply(edit, self.base)
        edited = {part.name: part.unload(channels, state[part.name], edit) for part in named}
        if edit.pull:
            # A pull bends the trunk too. What is planted stays put, and is not keyed.
            for name, part in self.rigged.parts.items():
                values = part.unload(channels, state[name], edit)
                if not is_planted(part, values) and changed_roles(part, state[name], values):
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
        edit = flexor.Edit(on, key=True, mirror=mirror)
        parts = self._keyable(edit)
        self.preview(edit)
        state = {part.name: self._edited[part.name] for part in parts}
        self._key(state, whole=True, every_channel=on == WHOLE_POSE)

    def delete_key(self, on: str) -> bool:
        """Says whether there was one. A switch of space that loses a key is keyed again."""
        frame, parts = self.frame, self._keyable(flexor.Edit(on, key=True))
        with self._keying(parts) as keys:
            switches = {part.name: keys.switches(part) for part in parts}
            parts = [part for part in parts if keys.delete(part, frame)]
            for part in parts:
                for early, late in switches[part.name]:
                    if late == frame and late - early <= 1:
                        keys.set_ease(part, early, self.ease)
                for early, late in keys.loose_switches(part):
                    if early < frame < late:
                        self._key_way_in(keys, part, early, late)
            self._mend(keys, parts, frame, frame)
        return bool(parts)

    def mend_switches(self) -> None:
        keys = Keys(self.rigged)
        parts = [part for part in self.rigged.parts.values() if keys.loose_switches(part)]
        with self._keying(parts) as keys:
            for part in parts:
                for early, late in keys.loose_switches(part):
                    self._key_way_in(keys, part, early, late)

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
                keys.set_ease(part, frame - 1, "STEP")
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
        before, after = neighbours(frames, frame, until)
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

    def _keyable(self, edit: flexor.Edit) -> list[Part]:
        """The whole pose passes over components that are locked."""
        keys, parts = Keys(self.rigged), self._named_by(edit)
        if edit.on == WHOLE_POSE:
            parts = [part for part in parts if not keys.is_locked(part)]
        self._check_keyable(keys, parts)
        return parts

    def _outside_fade(self, part: Part) -> Values:
        """The same pose without a pin that only partly holds it, which an edit must not move."""
        values = self.start[part.name]
        if not 0 < values["pin.weight"][0] < 1:
            return values
        settled = self._applied(flexor.Edit(part.name, key=True), part, self.start, self.frame)
        return settled | {name: values[name] for name in PIN_PLACE} | {"pin.weight": (0.0,)}

    def _all_frames(self, keys: Keys) -> set[float]:
        return {frame for part in self.rigged.parts.values() for frame in keys.frames(part)}

    def _key(self, state: State, whole: bool, every_channel: bool = False) -> None:
        parts = [self.rigged.parts[name] for name in state]
        with self._keying(parts) as keys:
            for part in parts:
                values, roles = state[part.name], FK | IK
                if part.component.mix != "synced" and not whole:
                    changed = changed_roles(part, self.start[part.name], values)
                    roles = frozenset().union(*(side for side in (FK, IK) if side & changed))
                self._fit_pins(keys, part, values)
                self._carry_way_in(keys, part, values)
                only = part.fields if every_channel else None
                keys.put(part, self.frame, values, self.ease, roles, only)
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
