"""From what a caller gives to the flat float32 arrays that the native module reads."""

from collections.abc import Callable
from typing import TypeAlias

import numpy
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[numpy.float32]
Size: TypeAlias = tuple[int, ...]

RECORD = 10


def floats(name: str, given: ArrayLike, tail: Size = ()) -> Floats:
    """Real numbers whose last axes are `tail`. A number too large for float32 becomes infinite."""
    array = numpy.asarray(given)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"`{name}` needs real numbers, not {array.dtype}")
    if array.shape[max(array.ndim - len(tail), 0) :] != tail:
        wanted = ", ".join(["...", *map(str, tail)])
        raise ValueError(f"`{name}` needs the shape ({wanted}), not {array.shape}")
    with numpy.errstate(over="ignore"):
        return array.astype(numpy.float32, copy=False)


def finite(name: str, given: ArrayLike) -> Floats:
    """Real numbers, none of which is NaN or infinite."""
    array = floats(name, given)
    if not numpy.isfinite(array).all():
        raise ValueError(f"`{name}` must all be finite")
    return array


def flat(array: Floats) -> Floats:
    """The same numbers in one row, which is a view where it can be."""
    return numpy.require(array, requirements=["C", "A"]).reshape(-1)


def batch_of(shapes: dict[str, Size]) -> Size:
    """The shape that all these broadcast to."""
    try:
        return numpy.broadcast_shapes(*shapes.values())
    except ValueError:
        sizes = ", ".join(f"`{name}` {shape}" for name, shape in shapes.items() if shape)
        raise ValueError(f"these batches do not broadcast together: {sizes}") from None


def to_solve(given: ArrayLike, poses: Floats, batch: Size, in_place: bool) -> Floats:
    """The array that a solver may change: a copy for the whole batch, or else the caller's own."""
    shape = batch + poses.shape[-2:]
    if not in_place:
        return numpy.array(numpy.broadcast_to(poses, shape), order="C")
    flags = poses.flags
    if not (poses is given and flags.c_contiguous and flags.aligned and flags.writeable):
        raise ValueError("`in_place` needs `poses` to be a writable, C-contiguous float32 array")
    if poses.shape != shape:
        raise ValueError(f"`in_place` needs `poses` of shape {shape}, not {poses.shape}")
    return poses


def packed(batch: Size, parts: list[Floats]) -> Floats:
    """A flat record for each member of a batch, from parts that are joined on their last axes."""
    whole = [numpy.broadcast_to(part, batch + part.shape[-1:]) for part in parts]
    return flat(numpy.concatenate(whole, axis=-1))


def sampled(sample: Callable[[Floats], Floats], name: str, given: ArrayLike) -> Floats:
    """A pose for each time, in the shape that the times have."""
    times = finite(name, given)
    poses = sample(flat(times))
    return poses.reshape(times.shape + poses.shape[1:])
