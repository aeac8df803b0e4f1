"""The one way in which pose data changes."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal

from ._types import Ease, Pivot, VectorLike, check_type, to_json

_FLAGS = ("unpin", "key", "reset", "delete_key", "flip")
_VECTORS = {"move_to": 3, "move_by": 3, "rotate_to": 4}
_FRAMES = ("pin_until", "move_key", "copy_from")
_WORDS = ("space", "mirror_from", "ease", "to", "pivot")
_OPERATIONS = (*_VECTORS, "rotate_by", "scale_by", "set", "space", "mirror_from", *_FRAMES, *_FLAGS)


@dataclass(frozen=True, repr=False)
class Edit:
    """One operation on a handle or a component, under the names that an edit script uses.

    >>> Edit("arm.L.shoulder", frame=48, rotate_by=((0, 0, 1), 40), mirror=True).operation
    'rotate_by'
    """

    on: str
    """A handle (`arm.L.wrist`), a component (`arm.L`, `bone:Sword`), or `pose` for all of them."""
    _: KW_ONLY
    frame: int = 0
    """The frame that it starts from and keys. `Channels` ignore it."""

    move_to: VectorLike | None = None
    """Puts the visible handle there. A limb's end keeps its orientation."""
    move_by: VectorLike | None = None
    """Moves the visible handle by this much."""
    rotate_by: tuple[VectorLike, float] | None = None
    """Turns the handle about a scene axis, by degrees."""
    rotate_to: VectorLike | None = None
    """Turns the handle to this orientation in the scene."""
    scale_by: float | VectorLike | None = None
    """Scales the handle in its own axes, X along the bone."""
    set: Mapping[str, float] | None = None
    """Gives settings or other channels new values. The other description of the pose follows."""
    space: str | None = None
    """What the end follows from now on, without a jump: `world`, `parent`, `hips`, `bone:NAME`."""
    pin_until: int | None = None
    """Holds the end still up to and including this frame. In `Channels`, until `unpin`."""
    unpin: bool = False
    """Removes the pin that holds this frame."""
    key: bool = False
    """Keys it as it stands, which brings FK and IK into agreement."""
    reset: bool = False
    """Keys it at the base pose."""
    delete_key: bool = False
    """Removes the key at this frame."""
    move_key: int | None = None
    """Moves the key at this frame to another."""
    copy_from: int | None = None
    """Gives it the channels that it has at another frame."""
    mirror_from: Literal["left", "right"] | None = None
    """Makes the other side the mirror image of this side."""
    flip: bool = False
    """Exchanges left and right."""

    mirror: bool = False
    """Whether the other side gets the mirrored edit too."""
    pull: bool = False
    """With a move: whether the whole body follows to reach, planted feet staying put."""
    ease: Ease | None = None
    """The key's timing. Without it a key keeps what it has, and a new one is smooth."""
    to: str | None = None
    """With `pin_until`: the bone to hold on to, in place of the scene."""
    pivot: Pivot | None = None
    """With `pin_until`: the part that is held. The default is the whole end."""
    fade: int | None = None
    """With `pin_until`: over how many frames the hold eases in and out."""

    def __post_init__(self) -> None:
        check_type("on", self.on, str)
        for word in _WORDS:
            check_type(word, getattr(self, word), str | None)
        for flag in _FLAGS:
            # `delete_key=24` would else delete the key at frame 0.
            if not _is_flag(value := getattr(self, flag)):
                raise TypeError(f"`{flag}` needs True, not {value!r}; a frame goes in `frame`")
        name = self.operation
        for beside in ("to", "pivot", "fade"):
            if name != "pin_until" and getattr(self, beside) is not None:
                raise TypeError(f"`{beside}` goes only with `pin_until`")
        # Copies, so that a later change to the caller's array is no change to the edit.
        for field in (name, "frame", "fade"):
            if field == "frame" or getattr(self, field) is not None:
                object.__setattr__(self, field, _checked(field, getattr(self, field)))

    @property
    def operation(self) -> str:
        """The name of the one operation that was given, such as `move_by`."""
        given = [name for name in _OPERATIONS if self._has(name)]
        if len(given) != 1:
            choice = ", ".join(given or _OPERATIONS)
            raise TypeError(f"an edit takes exactly one operation of {choice}")
        return given[0]

    def _has(self, name: str) -> bool:
        value = getattr(self, name)
        return bool(value) if name in (*_FLAGS, "mirror", "pull") else value is not None

    def __repr__(self) -> str:
        given = [field.name for field in fields(self)[1:] if self._has(field.name)]
        return f"Edit({self.on!r}, {', '.join(f'{n}={getattr(self, n)!r}' for n in given)})"


def edit_json(edit: Edit) -> str:
    """An edit as the native module reads it."""
    if not isinstance(edit, Edit):
        raise TypeError(f"an Edit is needed, not {type(edit).__name__}")
    name = edit.operation
    value = getattr(edit, name)
    if name == "rotate_by":
        value = {"axis": value[0], "degrees": value[1]}
    elif name == "pin_until":
        to = None if edit.to == "world" else edit.to
        name = "pin"
        value = {"until": value, "to": to, "pivot": edit.pivot or "end", "fade": edit.fade}
    operation = name if name in _FLAGS else {name: value}
    beside = {"mirror": bool(edit.mirror), "pull": bool(edit.pull), "ease": edit.ease}
    return to_json({"on": edit.on, "frame": edit.frame, "operation": operation, **beside})


def _checked(name: str, value: Any) -> object:
    if name in (*_FRAMES, "frame", "fade"):
        if _is_flag(value) or not hasattr(value, "__index__"):
            raise TypeError(f"`{name}` needs a whole number, not {value!r}")
        if not 0 <= operator.index(value) < 2**32:
            raise ValueError(f"`{name}` is out of range: {value}; frames count from 0")
        return operator.index(value)
    if name in _VECTORS:
        return _numbers(name, value, _VECTORS[name])
    if name == "scale_by":
        return _numbers(name, value if _is_several(value) else [value] * 3, 3)
    if name == "rotate_by":
        if not isinstance(value, tuple | list) or len(value) != 2:
            raise TypeError("`rotate_by` needs (axis, degrees)")
        return _numbers("axis", value[0], 3), _numbers("degrees", [value[1]], 1)[0]
    if name == "set":
        check_type(name, value, Mapping)
        return {key: _numbers(key, [number], 1)[0] for key, number in value.items()}
    return value


def _is_flag(value: object) -> bool:
    """Python's or NumPy's."""
    return type(value).__name__ in ("bool", "bool_")


def _is_several(value: Any) -> bool:
    try:
        iter(value)
    except TypeError:
        return False
    return True


def _numbers(name: str, given: VectorLike, count: int) -> tuple[float, ...]:
    try:
        numbers = list(given)
        is_usable = all(math.isfinite(number) and abs(number) < 1e38 for number in numbers)
    except TypeError:
        raise TypeError(f"`{name}` needs numbers, not {given!r}") from None
    if len(numbers) != count or not is_usable:
        wanted = "a finite number" if count == 1 else f"{count} finite numbers"
        raise ValueError(f"`{name}` needs {wanted}, not {numbers}")
    return tuple(map(float, numbers))


@dataclass(frozen=True, kw_only=True)
class EditWarning:
    """Something that an edit did, but not quite as asked. It is returned, never raised."""

    kind: str
    """`out-of-reach`, `out-of-turn`, `neck-range`, `no-other-side` and so on. More may come."""
    on: str
    """The handle or component."""
    frame: int
    """The frame; the first, if there are several."""
    amount: float | None
    """How far short it fell: a distance, or degrees."""
    message: str
    """All of that in words."""

    def __str__(self) -> str:
        return self.message
