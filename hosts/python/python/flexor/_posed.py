"""What evaluation gives."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from . import _native
from ._skeleton import Pose
from ._types import Matrix, Pivot, Quaternion, Unchanging, Vector, wrap


@dataclass(frozen=True, kw_only=True)
class PosedHandle:
    """A handle as it is seen, in the scene."""

    path: str
    """What an edit calls it, such as `arm.L.wrist`."""
    position: Vector
    """Where it is."""
    rotation: Quaternion
    """Its own frame, with X along the bone. `rotate_to` takes the same."""
    matrix: Matrix
    """From that frame to the scene. It places the handle's `Shape`."""


class Posed(Unchanging):
    """A rig at one instant: its pose, its matrices and where its handles are."""

    _native: _native.Posed

    def __init__(self) -> None:
        raise TypeError("a Posed comes from `evaluate`")

    @property
    def pose(self) -> Pose:
        """Every bone's local transform."""
        return wrap(Pose, self._native.pose())

    def model_matrices(self) -> list[Matrix]:
        """Every bone's matrix in the scene."""
        return self._native.model_matrices()

    def position(self, bone: str | int) -> Vector:
        """Where a bone is in the scene."""
        return self._native.position(bone)

    @cached_property
    def handles(self) -> tuple[PosedHandle, ...]:
        """The handles of `Rig.components` in order, then those of each `bone:NAME` in use."""
        return tuple(PosedHandle(**handle) for handle in self._native.handles())

    def handle(self, path: str) -> PosedHandle:
        """The handle that an edit would call `path`. A component's name gives its end."""
        return PosedHandle(**self._native.handle(path))

    def pivot(self, component: str, pivot: Pivot) -> Vector:
        """Where a part of a leg's sole is. With no sole, every pivot is the end handle."""
        return self._native.pivot(component, pivot)
