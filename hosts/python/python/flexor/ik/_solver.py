"""What the solvers share."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arrays import RECORD, Floats, Size, batch_of, flat, floats, packed, to_solve
from .._skeleton import Skeleton
from .._types import Unchanging, check_type, unwrap

Bone: TypeAlias = str | int
# A mapping's keys are invariant, so `Mapping[Bone, ...]` would refuse a dict of names.
BoneKey: TypeAlias = Any

# A goal's parts in the native module's order: their last axes, and what one left out is.
_GOAL: dict[str, tuple[tuple[int, ...], float]] = {
    "position": ((3,), 0),
    "rotation": ((4,), 0),
    "pole": ((3,), 0),
    "twist": ((), 0),
    "weight": ((), 1),
    "rotation_weight": ((), 1),
    "pole_weight": ((), 1),
    "pitch": ((), 0),
    "bow": ((), 0),
    "upper_twist": ((), 0),
}


class Status(enum.IntEnum):
    """Whether a goal was reached, and if not, why. More may come."""

    REACHED = 0
    """The end is on the goal."""
    OUT_OF_REACH = 1
    """The goal is too far or too near. The end is as close as it can get."""
    SOFTENED = 2
    """Softness holds the end short of a goal that is near full reach."""
    LIMITED = 3
    """A limit holds a bone back."""
    OUT_OF_PASSES = 4
    """An iterative solver used all its passes first."""
    SKIPPED = 5
    """The weight is 0, or there is nothing to solve for. The pose is untouched."""
    INVALID_GOAL = 6
    """A number in the goal is not finite, or its rotation has length 0. The pose is untouched."""
    INVALID_POSE = 7
    """A bone that the solver needs is not finite or has no size. The pose is untouched."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Solution:
    """The solved poses, and for each what its solve did at full weight."""

    poses: Floats
    """Of shape (..., bones, 10). The other arrays have the batch's shape."""
    status: NDArray[numpy.uint8]
    """The values of `Status`."""
    miss: Floats
    """How far off the end is: a distance, or degrees for an aim. It is 0 for an untouched pose."""
    passes: NDArray[numpy.uint32]
    """How many passes an iterative solver took. The others give 0."""

    @property
    def reached(self) -> NDArray[numpy.bool_]:
        """Whether each goal was reached."""
        return numpy.asarray(self.status == Status.REACHED)


def solution(poses: Floats, outcomes: _native._Outcomes) -> Solution:
    """The native module's flat outcomes, in the shape of the poses' batch."""
    status, miss, passes = outcomes
    batch = poses.shape[:-2]
    return Solution(
        poses=poses,
        status=status.reshape(batch),
        miss=miss.reshape(batch),
        passes=passes.reshape(batch),
    )


def indices(skeleton: Skeleton, name: str, bones: Iterable[Bone]) -> list[int]:
    """The index of each bone."""
    check_type("skeleton", skeleton, Skeleton)
    if isinstance(bones, str):
        raise TypeError(f"`{name}` needs a list of bones, not the one name {bones!r}")
    return [skeleton.index(bone) for bone in bones]


def indexed(
    skeleton: Skeleton, name: str, by_bone: Mapping[BoneKey, Any] | None, kind: type = object
) -> list[tuple[int, Any]]:
    """Settings by bone, as the native module takes them."""
    check_type(name, by_bone, Mapping | None)
    given = by_bone or {}
    for bone, value in given.items():
        check_type(f"{name}[{bone!r}]", value, kind)
    return list(zip(indices(skeleton, name, given), given.values(), strict=True))


def check_degrees(name: str, degrees: float | None, most: float) -> None:
    """The native solvers would refuse it too, but in radians."""
    check_type(name, degrees, Real | None)
    if degrees is not None and not 0 <= degrees <= most:
        raise ValueError(f"`{name}` is {degrees}, but runs from 0 to {most} degrees")


def goal_parts(goal: Mapping[str, ArrayLike | None]) -> tuple[list[Floats], dict[str, Size]]:
    """A goal's parts in the native module's order, and the shape of each one's batch."""
    parts, shapes = [], {}
    for name, (tail, default) in _GOAL.items():
        value = goal.get(name)
        if value is None and name != "position":
            value = numpy.full(tail, default)
        part = floats(name, numpy.asarray(value), tail)
        parts.append(part if tail else part[..., None])
        shapes[name] = parts[-1].shape[:-1]
    return parts, shapes


class Solver(Unchanging):
    """A native solver, and the way from arrays to it and back."""

    def __init__(self, skeleton: Skeleton, kind: str, **keywords: object) -> None:
        self._native = _native.Solver(unwrap(skeleton), kind, keywords)
        self._bones = len(skeleton)

    def _solve(
        self,
        poses: ArrayLike,
        in_place: bool,
        effectors: tuple[int, ...] = (),
        **goal: ArrayLike | None,
    ) -> Solution:
        given = floats("poses", poses, (self._bones, RECORD))
        parts, shapes = goal_parts(goal)
        goals = batch_of({"poses": given.shape[:-2] + effectors, **shapes})
        if goals[len(goals) - len(effectors) :] != effectors:
            raise ValueError(f"the goals are for {goals[-1]} effectors, not {effectors[0]}")
        solved = to_solve(poses, given, goals[: len(goals) - len(effectors)], in_place)
        has_rotation, has_pole = goal.get("rotation") is not None, goal.get("pole") is not None
        outcomes = self._native.solve(flat(solved), packed(goals, parts), has_rotation, has_pole)
        return solution(solved, outcomes)


class ReachingSolver(Solver):
    """A solver with one end."""

    def solve(
        self,
        poses: ArrayLike,
        position: ArrayLike,
        *,
        rotation: ArrayLike | None = None,
        pole: ArrayLike | None = None,
        twist: ArrayLike = 0,
        weight: ArrayLike = 1,
        rotation_weight: ArrayLike = 1,
        pole_weight: ArrayLike = 1,
        in_place: bool = False,
    ) -> Solution:
        """Brings the end to `position`, or as near as it can get.

        The end also takes `rotation`, and the middle turns toward the point `pole`, each as far as
        its weight says. `twist` then turns the whole about the line to the goal, and `weight`
        blends from the input pose. With `in_place`, `poses` is changed and not copied.
        """
        return self._solve(
            poses,
            in_place,
            position=position,
            rotation=rotation,
            pole=pole,
            twist=twist,
            weight=weight,
            rotation_weight=rotation_weight,
            pole_weight=pole_weight,
        )


def model_matrices(skeleton: Skeleton, poses: ArrayLike) -> Floats:
    """Each bone's matrix in model space, as (..., bones, 4, 4). `[..., :3, 3]` are the joints."""
    check_type("skeleton", skeleton, Skeleton)
    given = floats("poses", poses, (len(skeleton), RECORD))
    matrices = numpy.empty((*given.shape[:-1], 4, 4), numpy.float32)
    _native.model_matrices(unwrap(skeleton), flat(given), flat(matrices))
    return matrices
