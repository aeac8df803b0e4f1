"""The solvers that take one step."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral

import numpy
from numpy.typing import ArrayLike

from .._skeleton import Skeleton
from .._types import VectorLike, check_type
from ._solver import (
    Bone,
    BoneKey,
    ReachingSolver,
    Solution,
    Solver,
    check_degrees,
    indexed,
    indices,
)


class TwoBone(ReachingSolver):
    """Brings an arm or a leg to a goal, bending it in the plane that the pose already has."""

    def __init__(
        self,
        skeleton: Skeleton,
        joints: Iterable[Bone],
        *,
        bend_direction: VectorLike | None = None,
        softness: float = 0,
        stretch: float = 0,
    ) -> None:
        """Takes the hip, knee and ankle, or the shoulder, elbow and wrist.

        `bend_direction` is the way the middle joint points, for a limb that rests straight.
        `softness` is the fraction of its length over which it eases into full reach, and `stretch`
        the fraction of any shortfall that it makes up by growing.
        """
        super().__init__(
            skeleton,
            "two-bone",
            joints=indices(skeleton, "joints", joints),
            bend_direction=bend_direction,
            softness=softness,
            stretch=stretch,
        )


class Fold(ReachingSolver):
    """Brings a leg of three or more segments to a goal by folding all its joints together."""

    def __init__(
        self,
        skeleton: Skeleton,
        joints: Iterable[Bone],
        *,
        bend_directions: Mapping[BoneKey, VectorLike] | None = None,
        softness: float = 0,
        stretch: float = 0,
    ) -> None:
        """Takes the joints from the hip down to the foot. The keywords are as for `TwoBone`."""
        super().__init__(
            skeleton,
            "fold",
            joints=indices(skeleton, "joints", joints),
            bend_directions=indexed(skeleton, "bend_directions", bend_directions),
            softness=softness,
            stretch=stretch,
        )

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
        pitch: ArrayLike = 0,
        bow: ArrayLike = 0,
        upper_twist: ArrayLike = 0,
        in_place: bool = False,
    ) -> Solution:
        """As `TwoBone.solve`, then changes the leg's shape, leaving the foot where it is.

        `pitch` shifts the fold toward the knee (up to 1) or the hock (down to -1). `bow` turns the
        lower segments about the line from knee to foot, and `upper_twist` the upper ones about the
        line from hip to hock.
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
            pitch=pitch,
            bow=bow,
            upper_twist=upper_twist,
        )


class Aim(Solver):
    """Points a head, an eye or a gun at a target, alone or with bones that share the turn."""

    def __init__(
        self,
        skeleton: Skeleton,
        bones: Bone | Mapping[BoneKey, float],
        *,
        forward: VectorLike = (0, 0, 1),
        up: VectorLike = (0, 1, 0),
        offset: VectorLike = (0, 0, 0),
        cone: float | None = None,
    ) -> None:
        """Takes one bone, or several from the top down, each with its share of the turn.

        `forward`, `up` and the `offset` to the eyes are in model space at rest. The aim stays
        within `cone` degrees of its rest direction.
        """
        check_degrees("cone", cone, 180)
        check_type("bones", bones, str | Integral | Mapping)
        shares = indexed(skeleton, "bones", bones if isinstance(bones, Mapping) else {bones: 1})
        super().__init__(
            skeleton, "aim", bones=shares, forward=forward, up=up, offset=offset, cone=cone
        )

    def solve(
        self,
        poses: ArrayLike,
        position: ArrayLike,
        *,
        pole: ArrayLike | None = None,
        twist: ArrayLike = 0,
        weight: ArrayLike = 1,
        pole_weight: ArrayLike = 1,
        in_place: bool = False,
    ) -> Solution:
        """Turns toward `position`. The point `pole` draws the up axis, and `twist` rolls it."""
        solved = self._solve(
            poses,
            in_place,
            position=position,
            pole=pole,
            twist=twist,
            weight=weight,
            pole_weight=pole_weight,
        )
        return replace(solved, miss=numpy.degrees(solved.miss, out=solved.miss))
