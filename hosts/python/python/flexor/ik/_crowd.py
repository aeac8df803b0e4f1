"""Many characters at once, with characters as SIMD lanes."""

from __future__ import annotations

import inspect
import operator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arrays import RECORD, Floats, Size, batch_of, finite, flat, floats, packed
from .._pack import Pack, clip_indices
from .._skeleton import Skeleton
from .._types import check_type, unwrap, wrap
from ._grounding import Grounding, GroundingState, Probes, ground_parts, probes_of
from ._iterative import Chain
from ._limbs import Aim, Fold, TwoBone
from ._solver import Status, goal_parts

if TYPE_CHECKING:
    from .._pack import Clips


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcomes:
    """What a solve did for each character of a crowd. The fields are as in a `Solution`."""

    status: NDArray[numpy.uint8]
    miss: Floats
    passes: NDArray[numpy.uint32]

    @property
    def reached(self) -> NDArray[numpy.bool_]:
        """Whether each goal was reached."""
        return numpy.asarray(self.status == Status.REACHED)


class Crowd:
    """The poses of many characters, which stay in SIMD lanes from one call to the next.

    Each argument has a value for every character, or one for them all. A call releases the GIL, so
    threads may each have a crowd of their own.
    """

    def __init__(self, character: Pack | Skeleton, count: int) -> None:
        """So many characters in the rest pose. Only a crowd of a pack has clips and skins."""
        check_type("character", character, Pack | Skeleton)
        self._count = operator.index(count)
        if self._count < 0:
            raise ValueError(f"`count` is {count}, but must not be negative")
        self._character = character
        self._native = _native.Crowd(unwrap(self.skeleton), min(self._count, 2**31))

    @property
    def skeleton(self) -> Skeleton:
        """The bones that every character has."""
        character = self._character
        return character.skeleton if isinstance(character, Pack) else character

    def rest(self) -> None:
        """Puts every character in the rest pose."""
        self._native.rest()

    def play(self, clips: Clips, seconds: ArrayLike, *, weight: ArrayLike = 1) -> None:
        """Blends each character by `weight` toward its clip, by name or index, at its own time.

        A weight of 1 replaces the whole pose, and one of 0 costs nothing. A loop's time wraps.
        """
        pack = self._pack()
        indices = clip_indices(pack, clips)
        parts = [finite("seconds", seconds), finite("weight", weight)]
        batch = self._fit(clips=indices.shape, seconds=parts[0].shape, weight=parts[1].shape)
        plays = packed(batch, [part[..., None] for part in parts])
        self._native.play(unwrap(pack), numpy.broadcast_to(indices, batch).flatten(), plays)

    def solve(
        self, solver: TwoBone | Fold | Aim | Chain, position: ArrayLike, **goal: ArrayLike | None
    ) -> Outcomes:
        """Does the solver's own `solve` on every character, with the same keywords for the goal.

        Limbs and aims run in lanes. A chain goes one character at a time.
        """
        check_type("solver", solver, TwoBone | Fold | Aim | Chain)
        self._check_bones("solver", solver._bones)
        keywords = inspect.signature(solver.solve).parameters.keys() - {"poses", "in_place"}
        for name in goal.keys() - keywords:
            raise TypeError(f"the goal of a {type(solver).__name__} has no `{name}`")
        parts, shapes = goal_parts({"position": position, **goal})
        has_rotation, has_pole = goal.get("rotation") is not None, goal.get("pole") is not None
        records = packed(self._fit(**shapes), parts)
        status, miss, passes = self._native.solve(unwrap(solver), records, has_rotation, has_pole)
        miss = numpy.degrees(miss) if isinstance(solver, Aim) else miss
        return Outcomes(status=status, miss=miss, passes=passes)

    def probes(self, grounding: Grounding) -> Probes:
        """The rays whose hits `ground` needs, as (count, probes, ...)."""
        check_type("grounding", grounding, Grounding)
        self._check_bones("grounding", grounding._bones)
        return probes_of(grounding, unwrap(grounding).crowd_probes(self._native), (self._count,))

    def ground(
        self,
        grounding: Grounding,
        points: ArrayLike,
        normals: ArrayLike,
        *,
        state: GroundingState | None = None,
        seconds: ArrayLike = 0,
        elevation: ArrayLike = 0,
        weight: ArrayLike = 1,
    ) -> Outcomes:
        """Does `Grounding.solve` on every character."""
        check_type("grounding", grounding, Grounding)
        self._check_bones("grounding", grounding._bones)
        frame = {"seconds": seconds, "elevation": elevation, "weight": weight}
        hits, frames, shapes = ground_parts(grounding, points, normals, frame)
        batch = self._fit(**shapes)
        status, miss, passes = unwrap(grounding).solve_crowd(
            self._native,
            packed((*batch, grounding._probes), hits),
            packed(batch, frames),
            unwrap(state or GroundingState()),
        )
        return Outcomes(status=status, miss=miss, passes=passes)

    def poses(self) -> Floats:
        """A copy of the poses, as (count, bones, 10)."""
        poses = numpy.empty((self._count, len(self.skeleton), RECORD), numpy.float32)
        self._native.write_poses(flat(poses))
        return poses

    def set_poses(self, poses: ArrayLike) -> None:
        """Takes a pose for each character, or one for them all."""
        given = floats("poses", poses, (len(self.skeleton), RECORD))
        shape = self._fit(poses=given.shape[:-2]) + given.shape[-2:]
        self._native.set_poses(flat(numpy.broadcast_to(given, shape)))

    def model_matrices(self, *, out: Floats | None = None) -> Floats:
        """Each bone's matrix in model space, as (count, bones, 4, 4), in `out` if that is given."""
        matrices = self._matrices(len(self.skeleton), out)
        self._native.write_matrices(flat(matrices), None)
        return matrices

    def skinning_matrices(self, skin: int = 0, *, out: Floats | None = None) -> Floats:
        """Each joint's model matrix times its inverse bind, as (count, joints, 4, 4)."""
        pack = self._pack()
        if not 0 <= operator.index(skin) < len(pack.skins):
            raise ValueError(f"there is no skin {skin}: the pack has {len(pack.skins)}")
        matrices = self._matrices(len(pack.skins[skin].joints), out)
        self._native.write_matrices(flat(matrices), (unwrap(pack), skin))
        return matrices

    def copy(self) -> Crowd:
        """The same poses, to go on from apart."""
        return wrap(Crowd, self._native.copy(), _count=self._count, _character=self._character)

    def __copy__(self) -> Crowd:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Crowd:
        return self.copy()

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<flexor.ik.Crowd of {self._count} characters>"

    def _pack(self) -> Pack:
        if not isinstance(self._character, Pack):
            raise ValueError("a crowd of a skeleton has no clips or skins; make it of a pack")
        return self._character

    def _check_bones(self, name: str, bones: int) -> None:
        if bones != len(self.skeleton):
            raise ValueError(f"`{name}` is for {bones} bones, but there are {len(self.skeleton)}")

    def _fit(self, **shapes: Size) -> Size:
        """The crowd's own shape, if all these broadcast to it."""
        own = (self._count,)
        for name, shape in shapes.items():
            if batch_of({"crowd": own, name: shape}) != own:
                raise ValueError(f"`{name}` is for {shape} characters, not {self._count}")
        return own

    def _matrices(self, count: int, out: Floats | None) -> Floats:
        shape = (self._count, count, 4, 4)
        if out is None:
            return numpy.empty(shape, numpy.float32)
        check_type("out", out, numpy.ndarray)
        if out.shape != shape or out.dtype != numpy.float32 or not out.flags.carray:
            raise ValueError(f"`out` must be a writable, C-contiguous float32 array of {shape}")
        return out
