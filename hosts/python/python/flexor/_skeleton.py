"""Bones, their transforms, and the meshes that they deform."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._types import (
    Matrix,
    MatrixLike,
    Quaternion,
    Unchanging,
    Vector,
    VectorLike,
    check_type,
    unwrap,
    wrap,
)

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class Pose(Unchanging):
    """A local transform for each bone. It never changes.

    `numpy.asarray(pose)` gives the (bones, 10) array that `flexor.ik` works on: translation,
    rotation and scale.
    """

    def __init__(
        self,
        translations: Iterable[VectorLike],
        rotations: Iterable[VectorLike] | None = None,
        scales: Iterable[VectorLike] | None = None,
    ) -> None:
        """Rotations are normalised. Those left out turn nothing, and scales left out are 1."""
        self._native = _native.Pose(translations, rotations, scales)

    @staticmethod
    def from_array(array: Iterable[VectorLike]) -> Pose:
        """A pose from ten numbers for each bone, as `flexor.ik` gives them."""
        return wrap(Pose, _native.Pose.from_records(array))

    @property
    def translations(self) -> list[Vector]:
        """Each bone's origin, in its parent's space."""
        return self._native.translations()

    @property
    def rotations(self) -> list[Quaternion]:
        """Each bone's rotation in its parent."""
        return self._native.rotations()

    @property
    def scales(self) -> list[Vector]:
        """Each bone's scale along its own axes."""
        return self._native.scales()

    def local_matrices(self) -> list[Matrix]:
        """Each bone's matrix in its parent."""
        return self._native.matrices()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        import numpy

        if copy is False:
            raise ValueError("a pose can only be copied into an array")
        return numpy.asarray(self._native.array(), dtype=dtype)

    def __getitem__(self, bone: int) -> tuple[float, ...]:
        """One bone's ten numbers."""
        return self._records[bone]

    @cached_property
    def _records(self) -> list[tuple[float, ...]]:
        parts = zip(self.translations, self.rotations, self.scales, strict=True)
        return [(*translation, *rotation, *scale) for translation, rotation, scale in parts]

    def __len__(self) -> int:
        return len(self._native)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pose) and self._native.equals(other._native)

    def __reduce__(self) -> tuple[object, ...]:
        return Pose, (self.translations, self.rotations, self.scales)

    def __repr__(self) -> str:
        return f"<flexor.Pose of {len(self)} bones>"


class Skeleton(Unchanging):
    """Named bones with their parents and rest pose, in any unit and with any axis up.

    Bones keep the order that they were given in. It never changes.
    """

    def __init__(self, names: Iterable[str], parents: Iterable[int | None], rest: Pose) -> None:
        """A parent is an index, which may come later. A root has `None` or -1."""
        self._native = _native.Skeleton(list(names), list(parents), unwrap(rest))

    @staticmethod
    def from_matrices(
        names: Iterable[str],
        parents: Iterable[int | None],
        matrices: Iterable[MatrixLike],
        *,
        space: Literal["model", "local"] = "model",
    ) -> Skeleton:
        """A skeleton from each bone's rest matrix, in the scene or in its parent."""
        names, parents = list(names), list(parents)
        unposed = Skeleton(names, parents, Pose([(0, 0, 0)] * len(parents)))
        return Skeleton(names, parents, unposed.pose_from_matrices(matrices, space=space))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A name for each bone that no other has. An empty or repeated one became `#INDEX`."""
        return tuple(self._native.names())

    @cached_property
    def parents(self) -> tuple[int | None, ...]:
        """Each bone's parent, or `None`."""
        return tuple(self._native.parents())

    @property
    def rest(self) -> Pose:
        """The rest pose."""
        return wrap(Pose, self._native.rest())

    def index(self, bone: str | int) -> int:
        """The index of a bone that is given by name or by index."""
        return self._native.index(bone)

    def pose_from_matrices(
        self, matrices: Iterable[MatrixLike], *, space: Literal["model", "local"] = "model"
    ) -> Pose:
        """The pose with these matrices, in the scene or in each parent. Shear is lost."""
        return wrap(Pose, self._native.pose_from_matrices(matrices, space))

    def model_matrices(self, pose: Pose | None = None) -> list[Matrix]:
        """Each bone's matrix in the scene, in a pose or at rest."""
        return self._native.model_matrices(unwrap(self.rest if pose is None else pose))

    def inverse_rest_matrices(self) -> list[Matrix]:
        """From the scene to each bone at rest: the inverse binds of a skin bound there."""
        return self._native.inverse_rest_matrices()

    def __len__(self) -> int:
        return len(self.names)

    def __reduce__(self) -> tuple[object, ...]:
        return Skeleton, (self.names, self.parents, self.rest)

    def __repr__(self) -> str:
        return f"<flexor.Skeleton of {len(self)} bones>"


@dataclass(frozen=True, kw_only=True, eq=False)
class Mesh:
    """A skin, from which a rig learns where its soles are and which bones matter."""

    points: Iterable[VectorLike]
    """Its vertices in the scene, with the skeleton at rest."""
    triangles: Iterable[Sequence[int]]
    """Three indices into `points` each."""
    bones: Iterable[Sequence[int]]
    """For each vertex, the indices of any number of bones."""
    weights: Iterable[Sequence[float]]
    """For each vertex, a weight for each of those bones. They need not total 1."""


def mesh_list(meshes: Iterable[Mesh]) -> list[Mesh]:
    """The meshes as the native module takes them."""
    listed = list(meshes)
    for index, mesh in enumerate(listed):
        check_type(f"meshes[{index}]", mesh, Mesh)
    return listed
