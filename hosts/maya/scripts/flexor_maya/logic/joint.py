"""Between a joint's matrix and its translate, rotate and scale.

Maya makes a joint's world matrix as the product of these, in turn: scale, rotateAxis, rotate,
jointOrient, the inverse of inverseScale, translate, offsetParentMatrix, the parent's world matrix.
"""

import math
from dataclasses import dataclass

from . import matrices
from .matrices import IDENTITY, Matrix, Vector, from_euler, inverse, product, scaling


@dataclass(frozen=True)
class Placed:
    """A joint's channels, and the world matrix that Maya makes of them."""

    translate: Vector
    rotate: Vector
    scale: Vector
    world: Matrix


@dataclass(frozen=True, kw_only=True)
class Joint:
    """A joint as it was when its limb was built. Scenes store these fields by name."""

    name: str
    parent: int | None
    """An earlier joint of the same list."""
    rotate: Vector = (0.0, 0.0, 0.0)
    scale: Vector = (1.0, 1.0, 1.0)
    rotate_order: int = 0
    rotate_axis: Vector = (0.0, 0.0, 0.0)
    joint_orient: Vector = (0.0, 0.0, 0.0)
    inverse_scale: Vector = (1.0, 1.0, 1.0)
    """The scale that it undid."""
    compensates: bool = False
    """Whether what it undoes is its parent's scale, as that changes."""
    offset: Matrix = IDENTITY
    """Its offsetParentMatrix, and any plain transforms between it and its parent."""

    def unposed(
        self, rest: Matrix, parent_rest: Matrix, parent: Matrix, parent_scale: Vector
    ) -> Matrix:
        """Where its parent now carries it, with its own channels as they are at rest."""
        local = product(rest, inverse(product(self.offset, parent_rest)))
        undone = product(scaling(self.inverse_scale), inverse(self._undone(parent_scale)))
        local = matrices.moved_to(product(local, undone), matrices.position(local))
        return product(local, self.offset, parent)

    def place(self, wanted: Matrix, parent: Matrix, parent_scale: Vector) -> Placed:
        """The channels that give a world matrix, less any shear. Its position is always met."""
        above, undone = product(self.offset, parent), self._undone(parent_scale)
        local = product(wanted, inverse(above))
        own = product(local, undone)
        scale = tuple(map(math.copysign, matrices.axis_lengths(own), self.scale))
        rotation = matrices.rotation_of(product(inverse(scaling(scale)), own))
        rotate = product(
            inverse(from_euler(self.rotate_axis)), rotation, inverse(from_euler(self.joint_orient))
        )
        translate = matrices.position(local)
        made = matrices.moved_to(product(scaling(scale), rotation, inverse(undone)), translate)
        angles = matrices.to_euler(rotate, self.rotate_order, near=self.rotate)
        return Placed(translate, angles, scale, product(made, above))

    def _undone(self, parent_scale: Vector) -> Matrix:
        return scaling(parent_scale if self.compensates else self.inverse_scale)
