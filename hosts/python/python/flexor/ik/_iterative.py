"""The solvers that take passes."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from numpy.typing import ArrayLike

from .._skeleton import Skeleton
from .._types import VectorLike, check_type
from ._limits import Limits
from ._solver import Bone, BoneKey, ReachingSolver, Solution, Solver, indexed, indices


class Chain(ReachingSolver):
    """Reaches with a tail, a tentacle or a crane: bones that each hang from the one before."""

    def __init__(
        self,
        skeleton: Skeleton,
        bones: Iterable[Bone],
        *,
        method: Literal["damped", "fabrik", "ccd"] = "damped",
        limits: Mapping[BoneKey, Limits] | None = None,
        lenient_limits: bool = False,
        preferred_bends: Mapping[BoneKey, VectorLike] | None = None,
        restarts: Literal["never", "from-rest", "always"] = "from-rest",
        tolerance: float = 1e-4,
        max_passes: int = 256,
    ) -> None:
        """Takes the bones from the top down. The last one's origin goes to the goal.

        `damped` suits limits and hinges, `fabrik` a chain with none, and `ccd` curls from the tip.
        With `lenient_limits`, a bone that the input holds beyond its limits may stay there.
        `preferred_bends` are the axes about which a straight chain folds. `restarts` says when
        `damped`, if trapped, may try again from other poses, which can snap. `tolerance` is a
        fraction of the chain's length.
        """
        super().__init__(
            skeleton,
            "chain",
            bones=indices(skeleton, "bones", bones),
            method=method,
            limits=indexed(skeleton, "limits", limits, Limits),
            lenient_limits=lenient_limits,
            preferred_bends=indexed(skeleton, "preferred_bends", preferred_bends),
            restarts=restarts,
            tolerance=tolerance,
            max_passes=max_passes,
        )


@dataclass(frozen=True)
class Effector:
    """A bone of a `Body` that is given a goal in each solve."""

    bone: Bone
    """Its name or index."""
    _: KW_ONLY
    strength: float = 1
    """When goals conflict, a stronger effector is served first, and equals share the miss."""
    position_weight: float = 1
    """How much of the way to its goal's position it goes. At 0 only the rotation counts."""


class Body(Solver):
    """Brings several effectors to their goals at once, by turning the bones up to a top bone."""

    def __init__(
        self,
        skeleton: Skeleton,
        top: Bone,
        effectors: Iterable[Bone | Effector],
        *,
        free_top: bool = False,
        joints: Iterable[Bone] | None = None,
        method: Literal["damped", "selectively-damped", "xpbd"] = "damped",
        limits: Mapping[BoneKey, Limits] | None = None,
        lenient_limits: bool = False,
        stiffness: Mapping[BoneKey, float] | None = None,
        stretch: Mapping[BoneKey, float] | None = None,
        preferred_bends: Mapping[BoneKey, VectorLike] | None = None,
        restarts: Literal["never", "from-rest", "always"] = "from-rest",
        tolerance: float = 5e-4,
        max_passes: int = 256,
    ) -> None:
        """The top bone, such as the hips, stays in place unless `free_top`.

        With `joints`, only those bones turn, beside the top and the effectors. A bone of
        `stiffness` 1 keeps its rotation, and one with `stretch` may grow by that fraction. The
        other keywords are as for `Chain`.
        """
        check_type("skeleton", skeleton, Skeleton)
        ends = [end if isinstance(end, Effector) else Effector(end) for end in effectors]
        self._effectors = len(ends)
        super().__init__(
            skeleton,
            "body",
            top=skeleton.index(top),
            effectors=[(skeleton.index(e.bone), e.strength, e.position_weight) for e in ends],
            free_top=free_top,
            joints=None if joints is None else indices(skeleton, "joints", joints),
            method=method,
            limits=indexed(skeleton, "limits", limits, Limits),
            lenient_limits=lenient_limits,
            stiffness=indexed(skeleton, "stiffness", stiffness),
            stretch=indexed(skeleton, "stretch", stretch),
            preferred_bends=indexed(skeleton, "preferred_bends", preferred_bends),
            restarts=restarts,
            tolerance=tolerance,
            max_passes=max_passes,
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
        in_place: bool = False,
    ) -> Solution:
        """As `TwoBone.solve`, with an axis for the effectors: `position` is (..., effectors, 3).

        An effector of weight 0 is free. Each pose's `miss` is the largest of its effectors'.
        """
        return self._solve(
            poses,
            in_place,
            (self._effectors,),
            position=position,
            rotation=rotation,
            pole=pole,
            twist=twist,
            weight=weight,
            rotation_weight=rotation_weight,
            pole_weight=pole_weight,
        )
