"""Feet on stairs and slopes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from .. import _native
from .._arrays import RECORD, Floats, Size, batch_of, flat, floats, packed, to_solve
from .._skeleton import Skeleton
from .._types import Unchanging, VectorLike, check_type, unwrap, wrap
from ._limbs import Fold, TwoBone
from ._solver import Bone, Solution, check_degrees, solution


@dataclass(frozen=True, kw_only=True, eq=False)
class Probes:
    """The rays to cast, in model space: one for each leg in order, then one for each toe."""

    origins: Floats
    """Of shape (..., probes, 3): above each foot, as high as it may step."""
    directions: Floats
    """Of shape (..., probes, 3): straight down."""
    lengths: Floats
    """Of shape (..., probes). A hit that is further is ignored."""


class GroundingState:
    """The smoothing of one batch of characters, from frame to frame. A new one has no history."""

    def __init__(self) -> None:
        self._native = _native.GroundingState()

    def copy(self) -> GroundingState:
        """The same history, to go on from apart."""
        return wrap(GroundingState, self._native.copy())

    def __copy__(self) -> GroundingState:
        return self.copy()

    def __deepcopy__(self, memo: object) -> GroundingState:
        return self.copy()


class Grounding(Unchanging):
    """Places and tilts the feet on the ground, and moves the pelvis so that they can reach it.

    Each foot keeps the height that the animation gives it over its flat floor. So give it a fresh
    pose on each frame, not its own result.
    """

    def __init__(
        self,
        skeleton: Skeleton,
        pelvis: Bone,
        legs: Iterable[TwoBone | Fold],
        *,
        toes: Iterable[Bone | None] | None = None,
        up: VectorLike = (0, 1, 0),
        floor: float = 0,
        max_step: float = 0.6,
        max_tilt: float = 45,
        swing_height: float = 0.15,
        smoothing: float = 0.25,
        softness: float = 0.05,
        max_sink: float = 0,
        body_tilt: float = 1,
    ) -> None:
        """Takes 1 to 32 legs, and for each any toe to probe under. Of four, the hind come first.

        `floor` is the height of the animation's floor, `max_tilt` is degrees, `smoothing` seconds,
        and `body_tilt` the body's share of the slope. The rest are fractions of a leg's length.
        """
        check_degrees("max_tilt", max_tilt, 85)
        check_type("skeleton", skeleton, Skeleton)
        solvers = []
        for index, leg in enumerate(legs):
            check_type(f"legs[{index}]", leg, TwoBone | Fold)
            solvers.append(unwrap(leg))
        tips = [None] * len(solvers) if toes is None else list(toes)
        if len(tips) != len(solvers):
            raise ValueError(f"there are {len(solvers)} legs but {len(tips)} toes")
        found = [None if toe is None else skeleton.index(toe) for toe in tips]
        self._native = _native.Grounding(
            unwrap(skeleton),
            skeleton.index(pelvis),
            list(zip(solvers, found, strict=True)),
            up,
            [floor, max_step, max_tilt, swing_height, smoothing, softness, max_sink, body_tilt],
        )
        self._bones = len(skeleton)
        self._probes = 2 * len(solvers) - found.count(None)

    def probes(self, poses: ArrayLike) -> Probes:
        """The rays whose hits a solve of these poses needs."""
        given = floats("poses", poses, (self._bones, RECORD))
        return probes_of(self, self._native.probes(flat(given)), given.shape[:-2])

    def solve(
        self,
        poses: ArrayLike,
        points: ArrayLike,
        normals: ArrayLike,
        *,
        state: GroundingState | None = None,
        seconds: ArrayLike = 0,
        elevation: ArrayLike = 0,
        weight: ArrayLike = 1,
        in_place: bool = False,
    ) -> Solution:
        """Moves the poses onto the hits of their probes, which are (..., probes, 3).

        A point that is NaN is no hit. With a `state`, changes are smoothed over the `seconds` since
        its last solve; `elevation` is then how high each model's origin is in the world.
        """
        given = floats("poses", poses, (self._bones, RECORD))
        frame = {"seconds": seconds, "elevation": elevation, "weight": weight}
        hits, frames, shapes = ground_parts(self, points, normals, frame)
        batch = batch_of({"poses": given.shape[:-2], **shapes})
        solved = to_solve(poses, given, batch, in_place)
        outcomes = self._native.solve(
            flat(solved),
            packed((*batch, self._probes), hits),
            packed(batch, frames),
            unwrap(state or GroundingState()),
        )
        return solution(solved, outcomes)


def probes_of(grounding: Grounding, records: Floats, batch: Size) -> Probes:
    """The native module's flat probes, in the shape of their batch."""
    rays = records.reshape(*batch, grounding._probes, 7)
    return Probes(origins=rays[..., :3], directions=rays[..., 3:6], lengths=rays[..., 6])


def ground_parts(
    grounding: Grounding, points: ArrayLike, normals: ArrayLike, frame: dict[str, ArrayLike]
) -> tuple[list[Floats], list[Floats], dict[str, Size]]:
    """The parts of each hit and of each frame, and the shape of each argument's batch."""
    hits = [floats("points", points, (grounding._probes, 3)), floats("normals", normals, (3,))]
    frames = {name: floats(name, value) for name, value in frame.items()}
    rays = batch_of({"points": hits[0].shape[:-1], "normals": hits[1].shape[:-1]})
    shapes = {"points": rays[:-1]} | {name: value.shape for name, value in frames.items()}
    return hits, [value[..., None] for value in frames.values()], shapes
