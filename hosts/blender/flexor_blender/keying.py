"""What keeps an action whole while it is keyed: the keys that depend on others."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import flexor
from bpy.types import Context, Object, PoseBone

from . import curves
from .bones import fields_of, set_fields
from .channels import SPACES, Part, Values, differs
from .errors import Refusal
from .keys import Keys
from .rigged import Rigged, State

TRUNK = ("root", "hips", "spine")


class Keying:
    """One armature at the current frame, with the ease of new keys."""

    def __init__(self, context: Context, obj: Object, ease: str) -> None:
        self.scene, self.view_layer = context.scene, context.view_layer
        self.view_layer.update()
        self.obj, self.rigged, self.ease = obj, Rigged(obj), ease
        self.rigged.check_free()
        self.frame = round(self.scene.frame_current_final, 3)
        self.base = self.rigged.base_pose(self.frame)

    def _show(self, state: State) -> None:
        for name, values in state.items():
            self.rigged.parts[name].write(self.obj, values)

    def _applied(self, edit: flexor.Edit, part: Part, state: State, frame: float) -> Values:
        channels = self.rigged.channels(state)
        channels.apply(edit, self.base if frame == self.frame else self.rigged.base_pose(frame))
        return part.unload(channels, state[part.name], edit)

    def _settled(self, keys: Keys, part: Part, frame: float) -> Values:
        """The pose that the curves give at a frame, with FK and IK in agreement."""
        return self._applied(flexor.Edit(part.name, key=True), part, keys.state(frame), frame)

    def _check_keyable(self, keys: Keys, parts: Iterable[Part]) -> None:
        curves.check_editable(self.obj)
        for part in filter(keys.is_locked, parts):
            raise Refusal(f"A curve of {part.name} is locked. Unlock it to change its keys")

    @contextmanager
    def _keying(self, parts: list[Part]) -> Iterator[Keys]:
        """New keys make Blender play the whole action, which would drop other unkeyed changes."""
        rigged, keys, keyed = self.rigged, Keys(self.rigged), {part.name for part in parts}
        self._check_keyable(keys, parts)
        played = keys.state(self.frame)
        unkeyed = {
            name: values
            for name, values in rigged.state().items()
            if name not in keyed and changed_roles(rigged.parts[name], played[name], values)
        }
        bones = (rigged.pose_bones[index] for index in rigged.keyed_bones)
        owners: list[Object | PoseBone] = [self.obj, *bones]
        others = [(own, fields_of(own)) for own in owners]
        yield keys
        self.obj.update_tag(refresh={"OBJECT", "TIME"})
        self.view_layer.update()
        self._show(unkeyed)
        for own, fields in others:
            set_fields(own, fields)
        self.view_layer.update()

    def _key_way_in(self, keys: Keys, part: Part, early: float, late: float) -> None:
        """Makes a limb travel between two keys in the first one's space, and switch on arriving."""
        if late - early > 1:
            state, old = keys.state(late), keys.sample(part, early)
            arrival = self._in_space_of(old, part, state, late)
            keys.put(part, late, arrival, self.ease)
            way_in = self._settled(keys, part, late - 1)
            keys.put(part, late, state[part.name], self.ease)
            keys.put(part, late - 1, way_in | {"space": old["space"]}, self.ease)
        keys.set_ease(part, max(early, late - 1), "STEP")

    def _carry_way_in(self, keys: Keys, part: Part, values: Values) -> None:
        """Before a switch's key takes new values, moves the key on the frame before by as much."""
        frame = self.frame
        for early in [early for early, late in keys.switches(part) if early + 1 >= late == frame]:
            state, way_in = keys.state(frame), keys.sample(part, early)
            if not changed_roles(part, state[part.name], values) & {"fk", "ik"}:
                continue
            old = self._in_space_of(way_in, part, state, frame)
            new = self._in_space_of(way_in, part, state | {part.name: values}, frame)
            for name in (name for name, own in part.fields.items() if own.role in ("fk", "ik")):
                axes = zip(way_in[name], old[name], new[name], strict=True)
                way_in[name] = tuple(held - before + after for held, before, after in axes)
            state = keys.state(early) | {part.name: way_in}
            settled = self._applied(flexor.Edit(part.name, key=True), part, state, early)
            keys.put(part, early, settled, "STEP")

    def _in_space_of(self, other: Values, part: Part, state: State, frame: float) -> Values:
        edit = flexor.Edit(part.name, space=part.space(other))
        return self._applied(edit, part, state, frame) | {"space": other["space"]}

    def _mend(self, keys: Keys, movers: list[Part], first: float, last: float) -> None:
        """Keeps FK and IK in agreement in the keys of planted limbs, after what they hang from
        has been keyed between these frames. Curves that already agree are not touched."""
        for part in self.rigged.parts.values():
            follows_a_bone = max(keys.followed(part), default=0) >= len(SPACES)
            reaches = [
                neighbours(keys.frames(mover), first, last)
                for mover in movers
                if self._can_move(mover, part, follows_a_bone)
            ]
            for frame in keys.frames(part) if reaches and not keys.is_locked(part) else ():
                if not any(before < frame < after for before, after in reaches):
                    continue
                values = keys.sample(part, frame)
                if is_planted(part, values) and not 0 < values["pin.weight"][0] < 1:
                    settled = self._settled(keys, part, frame)
                    if stale := {name for name in values if differs(values[name], settled[name])}:
                        keys.put(part, frame, settled, self.ease, only=stale)

    def _can_move(self, mover: Part, part: Part, follows_a_bone: bool) -> bool:
        if mover is part or part.component.kind == "bone":
            return False
        # A limb that hangs loose in the file is still carried by the trunk.
        return (
            follows_a_bone
            or mover.name in TRUNK
            or self.rigged.built.hierarchy.is_below(
                part.component.bones[0], mover.component.bones[0]
            )
        )


def neighbours(frames: list[float], first: float, last: float) -> tuple[float, float]:
    before = max((frame for frame in frames if frame < first), default=-math.inf)
    return before, min((frame for frame in frames if frame > last), default=math.inf)


def is_planted(part: Part, values: Values) -> bool:
    """Whether its end stays behind when what it hangs from moves."""
    return part.space(values) != "parent" or values["pin.weight"][0] > 0


def changed_roles(part: Part, before: Values, after: Values) -> set[str]:
    return {own.role for name, own in part.fields.items() if differs(before[name], after[name])}
