"""The one place where channels change: Flexor's edits, written to properties and to keys."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import flexor
from bpy.types import Context, Object, PoseBone
from flexor import _keying

from . import curves
from .bones import fields_of, set_fields
from .channels import Part, differs
from .errors import Refusal
from .keying import read_timeline, write_track
from .keys import FK, IK, Keys
from .pins import read_pins
from .rigged import Rigged, State

WHOLE_POSE = "pose"


def tools_of(context: Context) -> Any:
    return context.scene.flexor  # type: ignore[attr-defined]


class Editor:
    """Edits one armature at the current frame. Make a new one for each edit.

    A drag is a `preview` for each move of the pointer, which changes only the properties, and then
    a `commit` or a `cancel`.
    """

    def __init__(self, context: Context, obj: Object) -> None:
        self.scene = context.scene
        self.view_layer = context.view_layer
        self.view_layer.update()
        self.obj = obj
        self.rigged = Rigged(obj)
        self.rigged.check_free()
        self.frame = curves.snapped(self.scene.frame_current_final)
        self._ease = tools_of(context).ease
        self._keys_itself = self.scene.tool_settings.use_keyframe_insert_auto
        # The pose before the edit, with any changes that have no key.
        self._start = self.rigged.state()
        self._shown = self.rigged.sample(self._start, self.frame)
        self._previewed: flexor.Edit | None = None
        self._previewed_parts: list[str] = []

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
        if edit.on != WHOLE_POSE:
            # This refuses a name that has no properties, such as `bone:NAME`.
            self.part(edit.on)
        result = _keying.show_edit(self._shown, edit, self.frame)
        edited = {
            name: self.rigged.parts[name].unload(result.channels, self._start[name], edit)
            for name in result.components
        }
        self._show({name: self._start[name] for name in self._previewed_parts} | edited)
        self._previewed = edit
        self._previewed_parts = result.components
        return result.warnings

    def commit(self) -> None:
        """Keys the edit that is shown, if auto-keying is on. A refusal cancels the edit."""
        if self._keys_itself and (edit := self._previewed):
            self.cancel()
            self._key(edit)

    def cancel(self) -> None:
        """Shows the pose as it was before the edit."""
        self._show({name: self._start[name] for name in self._previewed_parts})
        self._previewed = None
        self._previewed_parts = []

    def key(self, on: str, mirror: bool = False) -> None:
        """Keys a component, or the whole pose, as it stands."""
        self._key(flexor.Edit(self._component_name(on), key=True, mirror=mirror))

    def delete_key(self, on: str) -> bool:
        """Removes the key at this frame, and says whether there was one."""
        keys = Keys(self.rigged)
        parts = self.rigged.parts.values() if on == WHOLE_POSE else [self.part(on)]
        if not any(keys.has_key(part, FK | IK, self.frame) for part in parts):
            return False
        return self._key(flexor.Edit(self._component_name(on), delete_key=True))

    def switch_space(self, on: str, space: str) -> None:
        """Switches what the end follows. With no keys and no auto-keying, it is only shown."""
        part = self.part(on)
        edit = flexor.Edit(part.name, space=space)
        keys = Keys(self.rigged)
        if self._keys_itself or keys.curve(keys.leader(part, IK)):
            self._key(edit)
        else:
            self.preview(edit)

    def mend_switches(self) -> None:
        """Stops the curves from blending across any switch of space."""
        keys = Keys(self.rigged)
        names = [name for name, part in self.rigged.parts.items() if keys.blended_switches(part)]
        self._write(keys, _keying.key_switches(self._timeline(keys), names))

    def pin(self, on: str, until: int, pivot: Any = "end", to: str | None = None) -> None:
        """Holds the end where it is, up to and including a later frame."""
        if until < self.frame:
            raise Refusal(f"The pin would end at frame {until}, before it starts at {self.frame:g}")
        self._key(flexor.Edit(self.part(on).name, pin_until=0, pivot=pivot, to=to), until)

    def unpin(self, on: str) -> None:
        """Removes the pin that holds this frame. Its keys stay."""
        part = self.part(on)
        pins = read_pins(Keys(self.rigged), part)
        if not any(pin.first <= self.frame <= pin.last for pin in pins):
            raise Refusal(f"No pin holds {part.name} at frame {self.frame:g}")
        self._key(flexor.Edit(part.name, unpin=True))

    def _component_name(self, on: str) -> str:
        return on if on == WHOLE_POSE else self.part(on).name

    def _show(self, state: State) -> None:
        for name, values in state.items():
            self.rigged.parts[name].write(self.obj, values)

    def _timeline(self, keys: Keys) -> _keying.Timeline:
        return read_timeline(keys, self.scene, self._ease, self.frame)

    def _key(self, edit: flexor.Edit, until: float | None = None) -> bool:
        """Writes an edit into the curves, and says whether it keyed any component."""
        keys = Keys(self.rigged)
        changes = _keying.key_edit(self._timeline(keys), self._shown, edit, self.frame, until)
        if edit.on == WHOLE_POSE and (edit.key or edit.delete_key):
            changes = self._unlocked(keys, changes)
        self._write(keys, changes, edit)
        return bool(changes)

    def _write(
        self, keys: Keys, changes: list[_keying.TrackChange], edit: flexor.Edit | None = None
    ) -> None:
        """Writes changes, and then the keys that these have put out of step."""
        curves.check_editable(self.obj)
        for change in changes:
            if keys.is_locked(self.rigged.parts[change.component]):
                name = change.component
                raise Refusal(f"A curve of {name} is locked. Unlock it to change its keys")

        with self._keeping_unkeyed_changes(keys, [change.component for change in changes]):
            for change in changes:
                if edit:
                    every_channel = edit.key and edit.on == WHOLE_POSE
                    write_track(keys, change, self.frame, edit.space, every_channel)
                else:
                    write_track(keys, change)
            for change in self._unlocked(keys, _keying.settle_keys(self._timeline(keys), changes)):
                write_track(keys, change)

    def _unlocked(
        self, keys: Keys, changes: Iterable[_keying.TrackChange]
    ) -> list[_keying.TrackChange]:
        return [own for own in changes if not keys.is_locked(self.rigged.parts[own.component])]

    @contextmanager
    def _keeping_unkeyed_changes(self, keys: Keys, keyed: list[str]) -> Iterator[None]:
        """New keys make Blender play the whole action again, which would drop the unkeyed changes
        to other components, to the animator's own bones and to the object."""
        played = keys.state(self.frame)
        unkeyed = {
            name: values
            for name, values in self._start.items()
            if name not in keyed and any(differs(played[name][own], values[own]) for own in values)
        }
        bones = (self.rigged.pose_bones[index] for index in self.rigged.keyed_bones)
        owners: list[Object | PoseBone] = [self.obj, *bones]
        transforms = [(owner, fields_of(owner)) for owner in owners]
        yield
        self.obj.update_tag(refresh={"OBJECT", "TIME"})
        self.view_layer.update()
        self._show(unkeyed)
        for owner, fields in transforms:
            set_fields(owner, fields)
        self.view_layer.update()
