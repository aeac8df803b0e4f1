"""How far bones may turn."""

from collections.abc import Iterable
from dataclasses import dataclass

from .. import _native
from .._skeleton import Skeleton
from .._types import VectorLike, unwrap
from ._solver import Bone, check_degrees, indices


@dataclass(frozen=True, kw_only=True)
class Limits:
    """How far a bone may turn from its rest pose: a cone or a hinge, and a twist.

    Directions are in model space with the skeleton at rest.
    """

    cone: float | None = None
    """How many degrees it may swing from the cone's centre."""
    cone_center: VectorLike | None = None
    """Where the cone points, if not along the resting bone."""
    hinge: tuple[float, float] | None = None
    """The least and greatest right-handed turn about `hinge_axis`, which is then its only turn."""
    hinge_axis: VectorLike | None = None
    """The axis of `hinge`."""
    twist: tuple[float, float] | None = None
    """The least and greatest turn about its own length."""
    bone_direction: VectorLike | None = None
    """Which way the bone points, if not at the next one."""

    def __post_init__(self) -> None:
        if (self.hinge is None) != (self.hinge_axis is None):
            raise TypeError("`hinge` and `hinge_axis` go together")
        if self.hinge is not None and not (self.cone is None and self.cone_center is None):
            raise TypeError("a bone has a cone or a hinge, not both")
        check_degrees("cone", self.cone, 180)
        for name, ends in (("hinge", self.hinge), ("twist", self.twist)):
            if ends is not None and not 0 <= ends[1] - ends[0] <= 360:
                raise ValueError(f"`{name}` is {ends}, but must rise by 0 to 360 degrees")


def humanoid_limits(
    skeleton: Skeleton,
    *,
    arms: Iterable[Iterable[Bone]] = (),
    legs: Iterable[Iterable[Bone]] = (),
    clavicles: Iterable[Bone] = (),
    spine: Iterable[Bone] = (),
    neck: Iterable[Bone] = (),
    forward: VectorLike = (0, 0, 1),
    up: VectorLike = (0, 1, 0),
    backward_bend: float = 0,
) -> dict[int, Limits]:
    """A person's limits by bone index, fitted to the rest pose.

    Each arm and leg is three joints. `spine` is the bones above the hips, and `neck` ends with the
    head. Knees and elbows may bend `backward_bend` degrees the wrong way.
    """
    check_degrees("backward_bend", backward_bend, 180)
    parts = [("arm", arm) for arm in arms] + [("leg", leg) for leg in legs]
    parts += [("clavicle", [bone]) for bone in clavicles] + [("spine", spine), ("neck", neck)]
    found = [(part, indices(skeleton, part, bones)) for part, bones in parts]
    found = [(part, bones) for part, bones in found if bones]
    limits = _native.humanoid_limits(unwrap(skeleton), forward, up, found, backward_bend)
    return {bone: Limits(**fields) for bone, fields in limits}
