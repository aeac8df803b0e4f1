"""The plain values that pass in and out."""

import json
from collections.abc import Iterable, Mapping
from types import UnionType
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, cast

Vector: TypeAlias = tuple[float, float, float]
Quaternion: TypeAlias = tuple[float, float, float, float]
"""x, y, z, w."""
Row: TypeAlias = tuple[float, float, float, float]
Matrix: TypeAlias = tuple[Row, Row, Row, Row]
"""Four rows, with the translation in the last column, as in NumPy and Blender."""
VectorLike: TypeAlias = Iterable[float]
"""Numbers in a tuple, a list, an array or a host's own vector."""
MatrixLike: TypeAlias = Iterable[Iterable[float]]
"""Four rows of four numbers, laid out as a `Matrix`."""

Ease: TypeAlias = Literal["smooth", "spline", "linear", "step"]
Mix: TypeAlias = Literal["synced", "fk-on-ik", "ik-on-fk"]
Pivot: TypeAlias = Literal["end", "heel", "ball", "toe"]
Side: TypeAlias = Literal["left", "right"]

IDENTITY: Matrix = ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))

_Wrapper = TypeVar("_Wrapper")
_Native_co = TypeVar("_Native_co", covariant=True)


class _Wrapping(Protocol[_Native_co]):
    @property
    def _native(self) -> _Native_co: ...


def unwrap(wrapper: _Wrapping[_Native_co]) -> _Native_co:
    """An argument's native value. Anything else passes through, for the native call to refuse."""
    return cast("_Native_co", getattr(wrapper, "_native", wrapper))


def wrap(kind: type[_Wrapper], native: object, **others: object) -> _Wrapper:
    """An instance of a public class round a native value, made without its constructor."""
    wrapper = object.__new__(kind)
    for name, value in {"_native": native, **others}.items():
        setattr(wrapper, name, value)
    return wrapper


def check_type(name: str, value: object, kind: type | UnionType) -> None:
    """Raises a `TypeError` that names the argument."""
    if not isinstance(value, kind):
        kinds = getattr(kind, "__args__", [kind])
        wanted = " or ".join(one.__name__ for one in kinds if one is not type(None))
        raise TypeError(f"`{name}` needs {wanted}, not {type(value).__name__}")


class Unchanging:
    """What never changes is its own copy."""

    def __copy__(self: _Wrapper) -> _Wrapper:
        return self

    def __deepcopy__(self: _Wrapper, memo: object) -> _Wrapper:
        return self


def to_json(value: object) -> str:
    """Settings as the native module reads them. Arrays and hosts' vectors become lists."""

    def plain(other: Any) -> object:
        if hasattr(other, "tolist"):
            return other.tolist()
        return dict(other) if isinstance(other, Mapping) else list(other)

    try:
        return json.dumps(value, default=plain, allow_nan=False)
    except ValueError:
        raise ValueError(f"a number is not finite in {value!r:.200}") from None
