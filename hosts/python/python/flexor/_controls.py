"""The manipulators: a camera and a pointer go in; edits and a draw list come out."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Literal, NoReturn

from . import _native
from ._draw import Dot, Fill, Label, Line, Primitive
from ._edit import Edit
from ._posed import Posed
from ._rig import Rig
from ._types import MatrixLike, Unchanging, Vector, VectorLike, unwrap, wrap

_PRIMITIVES = (Line, Fill, Dot, Label)


class Camera(Unchanging):
    """A view of the scene. Pixels count from the viewport's top left corner, with Y down."""

    def __init__(self, view: MatrixLike, projection: MatrixLike, size: VectorLike) -> None:
        """Takes a host's matrices, and its viewport's width and height in pixels.

        `view` goes from the scene to a camera that looks along its own -Z with Y up. It may scale
        evenly, but not mirror. `projection` is perspective or orthographic, and may be off centre.
        """
        self._native = _native.Camera(view, projection, size)

    @staticmethod
    def look_at(
        eye: VectorLike,
        target: VectorLike,
        *,
        up: VectorLike = (0, 1, 0),
        field_of_view: float = 30,
        size: VectorLike = (800, 600),
    ) -> Camera:
        """A perspective camera. The field of view is from top to bottom."""
        return wrap(Camera, _native.Camera.look_at(eye, target, up, field_of_view, size))

    def project(self, point: VectorLike) -> tuple[float, float] | None:
        """The pixel at which a point appears, unless it is behind the eye."""
        return self._native.project(point)

    def ray(self, pixel: VectorLike) -> tuple[Vector, Vector]:
        """The origin and unit direction of the line of sight through a pixel."""
        return self._native.ray(pixel)

    def pixel_size(self, point: VectorLike) -> float:
        """The scene length that one pixel covers at a point."""
        return self._native.pixel_size(point)


@dataclass(frozen=True, kw_only=True)
class Pick:
    """What is under a pointer."""

    handle: str
    """The path of the handle."""
    part: Literal["x", "y", "z", "view"] | None
    """The part of its manipulator, or `None` for the handle itself."""


class Controls:
    """A rig's handles under a pointer: which is selected, what is hovered, and the drag.

    They change no pose. Each `drag` gives the whole change since the `press` as one edit: apply it
    to the channels as they were at the press, never on top of the last one. To cancel, `release`
    and put those channels back.
    """

    # So that a misspelt setting raises.
    __slots__ = ("__weakref__", "_native", "mirror", "orientation", "pull", "tool")

    tool: Literal["move", "rotate", "scale"]
    """A handle that does not allow the tool shows the first that it does allow."""
    orientation: Literal["local", "rest", "parent", "world"]
    """The axes of arrows and rings."""
    mirror: bool
    """Whether the other side gets each drag too."""
    pull: bool
    """Whether the whole body follows a move."""

    def __init__(
        self,
        rig: Rig,
        *,
        tool: Literal["move", "rotate", "scale"] = "move",
        orientation: Literal["local", "rest", "parent", "world"] = "local",
        mirror: bool = False,
        pull: bool = False,
    ) -> None:
        """Controls with nothing selected. The keywords are attributes too."""
        self._native = _native.Controls(unwrap(rig))
        self.tool, self.orientation, self.mirror, self.pull = tool, orientation, mirror, pull
        self._current()

    @property
    def selected(self) -> str | None:
        """The path of the selected handle. Setting it ends any drag; a component means its end."""
        return self._native.selected()

    @selected.setter
    def selected(self, name: str | None) -> None:
        self._native.select(name)

    def hover(self, posed: Posed, camera: Camera, pointer: VectorLike | None) -> Pick | None:
        """Highlights what is under the pointer, and gives it. Pass `None` when it has left."""
        pick = self._current().hover(unwrap(posed), unwrap(camera), pointer)
        return None if pick is None else Pick(**pick)

    def press(self, posed: Posed, camera: Camera, pointer: VectorLike) -> Pick | None:
        """Grabs a part of the manipulator, or selects a handle. A miss changes nothing.

        With the move tool a handle is grabbed too, to move in the view plane.
        """
        pick = self._current().press(unwrap(posed), unwrap(camera), pointer)
        return None if pick is None else Pick(**pick)

    def drag(self, pointer: VectorLike, *, frame: int = 0) -> Edit | None:
        """The drag so far, unless nothing is held or the press is still a click."""
        text = self._native.drag(pointer)
        if text is None:
            return None
        edit = json.loads(text)
        operation = edit["operation"]
        if turn := operation.get("rotate_by"):
            operation["rotate_by"] = turn["axis"], turn["degrees"]
        return Edit(edit["on"], frame=frame, mirror=edit["mirror"], pull=edit["pull"], **operation)

    def release(self) -> None:
        """Ends the drag."""
        self._native.release()

    def grip(
        self, posed: Posed, camera: Camera, part: Literal["x", "y", "z", "view"]
    ) -> tuple[float, float] | None:
        """A pixel at which a press grabs this part of the manipulator, if there is one."""
        return self._current().grip(unwrap(posed), unwrap(camera), part)

    def draw(
        self,
        posed: Posed,
        camera: Camera,
        *,
        handles: bool = True,
        manipulator: bool = True,
        projected: bool = False,
    ) -> list[Primitive]:
        """The handles' shapes, far ones first, then the manipulator or the drag.

        Draw them in order with no depth test. With `projected`, their points are pixels.
        """
        layers = handles, manipulator
        drawn = self._current().draw(unwrap(posed), unwrap(camera), layers, projected)
        return [_PRIMITIVES[kind](**fields) for kind, fields in drawn]

    def __reduce__(self) -> NoReturn:
        # A shallow copy would share the selection and the drag.
        raise TypeError("Controls cannot be copied or pickled; make new ones")

    def _current(self) -> _native.Controls:
        self._native.configure(self.tool, self.orientation, bool(self.mirror), bool(self.pull))
        return self._native
