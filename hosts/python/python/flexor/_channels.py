"""A rig driven by a host's own curves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from . import _native
from ._edit import Edit, EditWarning, edit_json
from ._posed import Posed
from ._rig import Rig
from ._skeleton import Pose
from ._types import Pivot, Quaternion, Vector, check_type, unwrap, wrap


@dataclass(frozen=True, kw_only=True)
class Hold:
    """What a pin holds at one instant. A host keys `weight` to ease it in and out."""

    position: Vector
    """Where the pivot is held: in the space of `to`, or else in the scene."""
    rotation: Quaternion
    """The end handle's orientation there."""
    to: str | None = None
    """The name of the bone that it is held on."""
    pivot: Pivot = "end"
    """The part that is held."""
    turns: bool = False
    """Whether a held `end` still turns as its channels say, as the other pivots always do."""
    weight: float = 1.0
    """From 0, no hold, to 1."""


class Channels:
    """Every channel of a rig at one instant: plain floats, with each component's space and pin.

    `evaluate` only reads them. `apply` is what keeps FK and IK in step.
    """

    def __init__(self, rig: Rig) -> None:
        """The channels that leave the base pose as it is."""
        self._rig = rig
        self._native = _native.Channels(unwrap(rig))

    @property
    def rig(self) -> Rig:
        """The rig that they belong to."""
        return self._rig

    def get(self, component: str) -> dict[str, float]:
        """A component's channels by name, in the order of `Component.channels`."""
        return dict(self._native.get(component))

    def set(self, component: str, values: Mapping[str, float], *, clamp: bool = False) -> None:
        """Sets these channels and no others.

        With `clamp`, a value out of range is brought into it, as when a curve overshoots.
        """
        check_type("values", values, Mapping)
        self._native.set(component, list(values.items()), clamp)

    def space(self, component: str) -> str:
        """What a component's end follows: `world`, `parent`, `hips` or `bone:NAME`."""
        return self._native.space(component)

    def set_space(self, component: str, space: str) -> None:
        """Reads its offsets in another space, so the pose may move, unlike in a `space` edit."""
        self._native.set_space(component, space)

    def hold(self, component: str) -> Hold | None:
        """What a component's pin holds, if it has one."""
        hold = self._native.hold(component)
        return None if hold is None else Hold(**hold)

    def set_hold(self, component: str, hold: Hold | None) -> None:
        """Pins a component, or with `None` lets it go. A `pin_until` edit works out the hold."""
        check_type("hold", hold, Hold | None)
        self._native.set_hold(component, hold)

    def evaluate(self, base: Pose | None = None) -> Posed:
        """The pose that these channels make of a base pose, or of the rest pose."""
        return wrap(Posed, self._native.evaluate(None if base is None else unwrap(base), None))

    def apply(self, edit: Edit, base: Pose | None = None) -> list[EditWarning]:
        """Applies an edit, which may rewrite any channel, space or hold of any component."""
        raised = self._native.apply(edit_json(edit), None if base is None else unwrap(base), None)
        return [EditWarning(**warning) for warning in raised]

    def copy(self) -> Channels:
        """The same values, to be changed apart from these."""
        return wrap(Channels, self._native.copy(), _rig=self._rig)

    def __copy__(self) -> Channels:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Channels:
        return self.copy()
