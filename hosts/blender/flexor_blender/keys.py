"""A rig's keys, in the armature's action. Frames here are the scene's."""

from collections.abc import Container, Iterable
from itertools import pairwise

from bpy.types import FCurve

from . import curves
from .channels import Field, Part, Values, differs
from .rigged import Rigged, State

FK = frozenset({"fk"})
IK = frozenset({"ik", "setting", "space"})


def _goal_roles(part: Part) -> frozenset[str]:
    """What is keyed along with a goal. A layered limb's FK has keys of its own."""
    return FK | IK if part.component.mix == "synced" else IK


class Keys:
    def __init__(self, rigged: Rigged) -> None:
        self.rigged, self.obj = rigged, rigged.obj
        self._curves = {(own.data_path, own.array_index): own for own in curves.assigned(self.obj)}

    def curve(self, field: Field, axis: int = 0) -> FCurve | None:
        curve = self._curves.get((field.path, axis))
        return curve if curve and not curve.is_empty else None

    def sample(self, part: Part, frame: float) -> Values:
        """What the component's properties would hold at a frame."""
        values, time = self.rigged.read(part), curves.action_time(self.obj, frame)
        for name, field in part.fields.items():
            found = (self.curve(field, axis) for axis in range(len(field.default)))
            pairs = zip(found, values[name], strict=True)
            values[name] = tuple(
                curve.evaluate(time) if curve and not curves.is_muted(curve) else held
                for curve, held in pairs
            )
        return values

    def state(self, frame: float) -> State:
        return {name: self.sample(part, frame) for name, part in self.rigged.parts.items()}

    def frames_of(self, field: Field) -> list[float]:
        curve = self.curve(field)
        keys = curve.keyframe_points if curve else ()
        return [round(curves.scene_time(self.obj, key.co.x), 3) for key in keys]

    def frames(self, part: Part, roles: frozenset[str] = IK) -> list[float]:
        """Where the component, or one side of it, is keyed as a whole."""
        return self.frames_of(self._leader(part, roles))

    def _leader(self, part: Part, roles: frozenset[str]) -> Field:
        always = [field for field in part.fields.values() if field.is_always_keyed]
        return next((field for field in always if field.role in roles), always[0])

    def put(
        self,
        part: Part,
        frame: float,
        values: Values,
        ease: str,
        roles: frozenset[str] | None = None,
        only: Container[str] | None = None,
    ) -> None:
        """Keys a component: its fields that are in use, or else just those named.

        Where it already has a key, that keeps its ease.
        """
        roles = _goal_roles(part) if roles is None else roles
        for side in (roles & FK, roles & IK):
            if not side:
                continue
            leader = self.curve(self._leader(part, side))
            keys = leader.keyframe_points if leader else ()
            eases = {
                round(curves.scene_time(self.obj, own.co.x), 3): curves.ease_of(own) for own in keys
            }
            for name, field in part.fields.items():
                if field.role not in side or (only is not None and name not in only):
                    continue
                if not (field.is_always_keyed or self.curve(field)):
                    is_animated = field.path in self.rigged.animated_paths
                    if only is None and not (is_animated or differs(values[name], field.default)):
                        continue
                    # The keys so far were made without this channel, and must stay as they are.
                    for other, other_ease in eases.items():
                        self.put_field(part, field, other, field.default, other_ease)
                self.put_field(part, field, frame, values[name], eases.get(frame, ease))

    def put_field(
        self, part: Part, field: Field, frame: float, numbers: Iterable[float], ease: str
    ) -> None:
        if not field.is_on(self.obj):
            field.write(self.obj, field.default)
        for axis, number in enumerate(numbers):
            curve = self._curves.get((field.path, axis))
            if not curve:
                curve = curves.ensure(self.obj, field.path, axis, part.name)
                curve.color_mode = "AUTO_RGB" if len(field.default) == 3 else "AUTO_RAINBOW"
                self._curves[field.path, axis] = curve
            time = curves.action_time(self.obj, frame)
            curves.put_key(curve, time, number, "STEP" if field.steps else ease)

    def set_ease(self, part: Part, frame: float, ease: str) -> None:
        """Says how the key at this frame goes on to the next."""
        for field in (own for own in part.fields.values() if own.role in _goal_roles(part)):
            for curve in self._curves_of([field]):
                if key := curves.key_at(curve, curves.action_time(self.obj, frame)):
                    key.interpolation = curves.INTERPOLATIONS["STEP" if field.steps else ease]

    def switches(self, part: Part) -> list[tuple[float, float]]:
        """The last key in one space and the first in the next, for each switch."""
        curve = self.curve(part.fields["space"])
        spaces = [round(key.co.y) for key in curve.keyframe_points] if curve else []
        keyed = zip(self.frames_of(part.fields["space"]), spaces, strict=True)
        return [(early, late) for (early, old), (late, new) in pairwise(keyed) if old != new]

    def loose_switches(self, part: Part) -> list[tuple[float, float]]:
        """Those across which the curves blend numbers that are in different spaces."""
        found = [self.curve(self._leader(part, IK)), self.curve(part.fields["space"])]

        def holds(frame: float) -> bool:
            keys = (curves.key_at(own, curves.action_time(self.obj, frame)) for own in found)
            return all(key and key.interpolation == "CONSTANT" for key in keys)

        return [span for span in self.switches(part) if not holds(span[0])]

    def followed(self, part: Part) -> set[int]:
        """The numbers of the spaces and bones that its keys follow or are pinned on."""
        found = self._curves_of(part.fields[name] for name in ("space", "pin.to"))
        return {round(key.co.y) for curve in found for key in curve.keyframe_points}

    def is_locked(self, part: Part) -> bool:
        return any(map(curves.is_locked, self._curves_of(part.fields.values())))

    def delete(self, part: Part, frame: float) -> bool:
        """Removes a component's key, and says whether it had one."""
        found = False
        for curve in self._curves_of(own for own in part.fields.values() if own.role != "pin"):
            if key := curves.key_at(curve, curves.action_time(self.obj, frame)):
                found = True
                curve.keyframe_points.remove(key)
                if curve.is_empty:
                    self._remove(curve)
        return found

    def clear(self, fields: Iterable[Field]) -> None:
        for curve in self._curves_of(fields):
            self._remove(curve)

    def _remove(self, curve: FCurve) -> None:
        del self._curves[curve.data_path, curve.array_index]
        curves.assigned(self.obj).remove(curve)

    def _curves_of(self, fields: Iterable[Field]) -> list[FCurve]:
        found = (self.curve(own, axis) for own in fields for axis in range(len(own.default)))
        return [curve for curve in found if curve]
