"""A rig's keys, as curves in the armature's action. Frames here are the scene's."""

from collections.abc import Container, Iterable
from itertools import pairwise

import numpy as np
from bpy.types import FCurve
from numpy.typing import NDArray

from . import curves
from .channels import Field, Part, Values, differs
from .rigged import Rigged, State

# The roles of fields that are keyed together. Only a layered limb keys the two sides apart.
FK = frozenset({"fk"})
IK = frozenset({"ik", "setting", "space"})


class Keys:
    """Reads and writes the curves. It decides nothing about what is to be keyed."""

    def __init__(self, rigged: Rigged) -> None:
        self.rigged = rigged
        self.obj = rigged.obj
        self._curves = {(own.data_path, own.array_index): own for own in curves.assigned(self.obj)}

    def curve(self, field: Field, axis: int = 0) -> FCurve | None:
        curve = self._curves.get((field.path, axis))
        return curve if curve and not curve.is_empty else None

    def sample(self, part: Part, frame: float) -> Values:
        """What the component's properties would hold at a frame."""
        values = self.rigged.read(part)
        time = curves.action_time(self.obj, frame)
        for name, field in part.fields.items():
            playing = (self._playing(field, axis) for axis in range(len(field.default)))
            pairs = zip(playing, values[name], strict=True)
            values[name] = tuple(curve.evaluate(time) if curve else held for curve, held in pairs)
        return values

    def state(self, frame: float) -> State:
        """What every component's properties would hold at a frame."""
        return {name: self.sample(part, frame) for name, part in self.rigged.parts.items()}

    def column(self, field: Field, axis: int, times: NDArray[np.float64]) -> NDArray[np.float32]:
        """What one number of a field would hold at each of these times of the action."""
        if curve := self._playing(field, axis):
            return curves.evaluate_all(curve, times)
        return np.full(len(times), field.read(self.obj)[axis], np.float32)

    def frames_of(self, field: Field) -> list[float]:
        """Where the field's first curve has keys."""
        curve = self.curve(field)
        return curves.scene_frames(self.obj, curves.key_times(curve)) if curve else []

    def leader(self, part: Part, side: frozenset[str]) -> Field:
        """The field whose keys are taken to be those of a whole side."""
        always = [field for field in part.fields.values() if field.is_always_keyed]
        return next((field for field in always if field.role in side), always[0])

    def has_key(self, part: Part, roles: frozenset[str], frame: float) -> bool:
        """Whether any curve of these roles has a key at a frame."""
        time = curves.action_time(self.obj, frame)
        return any(curves.key_at(curve, time) for curve in self._curves_of(part.fields_of(roles)))

    def switches(self, part: Part) -> list[tuple[float, float]]:
        """The last key in one space and the first in the next, for each switch."""
        field = part.fields["space"]
        curve = self.curve(field)
        numbers = np.rint(curves.key_points(curve)[:, 1]).tolist() if curve else []
        # A deleted bone acts as the world, so there is no switch between the two.
        spaces = [part.spaces.index("world") if own in part.lost else own for own in numbers]
        keyed = zip(self.frames_of(field), spaces, strict=True)
        return [(early, late) for (early, old), (late, new) in pairwise(keyed) if old != new]

    def blended_switches(self, part: Part) -> list[tuple[float, float]]:
        """The switches across which the curves blend numbers that are in different spaces."""
        found = [self.curve(self.leader(part, IK)), self.curve(part.fields["space"])]

        def steps(frame: float) -> bool:
            keys = (curves.key_at(own, curves.action_time(self.obj, frame)) for own in found)
            return all(key and key.interpolation == "CONSTANT" for key in keys)

        return [(early, late) for early, late in self.switches(part) if not steps(early)]

    def followed(self, part: Part) -> set[int]:
        """The numbers of the spaces and bones that its keys follow or are pinned on."""
        found = self._curves_of(part.fields[name] for name in ("space", "pin.to"))
        return {round(key.co.y) for curve in found for key in curve.keyframe_points}

    def is_locked(self, part: Part) -> bool:
        return any(map(curves.is_locked, self._curves_of(part.fields.values())))

    def put(
        self,
        part: Part,
        side: frozenset[str],
        frame: float,
        values: Values,
        ease: str,
        only: Container[str] | None = None,
    ) -> None:
        """Keys the fields of one side that are in use, or else just those named.

        Where the side already has a key, that keeps its ease.
        """
        leader = self.leader(part, side)
        if key := curves.key_at(self.curve(leader), curves.action_time(self.obj, frame)):
            ease = curves.ease_of(key)
        for field in part.fields_of(side):
            is_wanted = self._is_in_use(field, values) if only is None else field.name in only
            if not is_wanted:
                continue
            if not (field.is_always_keyed or self.curve(field)):
                self._start_curve(part, field, leader)
            self.put_field(part, field, frame, values[field.name], ease)

    def put_field(
        self, part: Part, field: Field, frame: float, numbers: Iterable[float], ease: str
    ) -> None:
        if not field.is_on(self.obj):
            field.write(self.obj, field.default)
        time = curves.action_time(self.obj, frame)
        for axis, number in enumerate(numbers):
            curve = self._curves.get((field.path, axis))
            if not curve:
                curve = curves.ensure(self.obj, field.path, axis, part.name)
                curve.color_mode = "AUTO_RGB" if len(field.default) == 3 else "AUTO_RAINBOW"
                self._curves[field.path, axis] = curve
            curves.put_key(curve, time, number, "STEP" if field.steps else ease)

    def set_ease(self, fields: Iterable[Field], frame: float, ease: str) -> None:
        """Says how these fields go on from their keys at a frame."""
        time = curves.action_time(self.obj, frame)
        for field in fields:
            for curve in self._curves_of([field]):
                if key := curves.key_at(curve, time):
                    key.interpolation = curves.INTERPOLATIONS["STEP" if field.steps else ease]

    def delete(self, fields: Iterable[Field], frame: float) -> None:
        """Removes these fields' keys at a frame, and any curve that this leaves empty."""
        time = curves.action_time(self.obj, frame)
        for curve in self._curves_of(fields):
            if key := curves.key_at(curve, time):
                curve.keyframe_points.remove(key)
                self._remove_if_empty(curve)

    def keep_only(self, fields: Iterable[Field], spans: list[tuple[float, float]]) -> None:
        """Removes these fields' keys, but for those from the start to the end of a span."""
        margin = curves.SAME_FRAME
        for curve in self._curves_of(fields):
            frames = curves.scene_frames(self.obj, curves.key_times(curve))
            for index, frame in reversed(list(enumerate(frames))):
                if not any(start - margin < frame < end + margin for start, end in spans):
                    curve.keyframe_points.remove(curve.keyframe_points[index])
            self._remove_if_empty(curve)

    def _is_in_use(self, field: Field, values: Values) -> bool:
        return (
            field.is_always_keyed
            or self.curve(field) is not None
            or field.path in self.rigged.animated_paths
            or differs(values[field.name], field.default)
        )

    def _start_curve(self, part: Part, field: Field, leader: Field) -> None:
        """A field with no curve has its default at every key, so a new curve starts with those."""
        curve = self.curve(leader)
        eases = [curves.ease_of(key) for key in curve.keyframe_points] if curve else []
        for frame, ease in zip(self.frames_of(leader), eases, strict=True):
            self.put_field(part, field, frame, field.default, ease)

    def _playing(self, field: Field, axis: int) -> FCurve | None:
        curve = self.curve(field, axis)
        return curve if curve and not curves.is_muted(curve) else None

    def _remove_if_empty(self, curve: FCurve) -> None:
        if curve.is_empty:
            del self._curves[curve.data_path, curve.array_index]
            curves.assigned(self.obj).remove(curve)

    def _curves_of(self, fields: Iterable[Field]) -> list[FCurve]:
        found = (self.curve(own, axis) for own in fields for axis in range(len(own.default)))
        return [curve for curve in found if curve]
