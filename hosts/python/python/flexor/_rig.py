"""Finding, describing and storing a rig."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from . import _native
from ._component import Channel, Component, Handle
from ._posed import PosedHandle
from ._skeleton import Mesh, Skeleton, mesh_list
from ._types import Unchanging, Vector, VectorLike, check_type, to_json, unwrap, wrap


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A mesh that stands for a handle, in the handle's own axes and in scene units."""

    points: Sequence[Vector]
    """Its vertices."""
    triangles: Sequence[tuple[int, int, int]]
    """Indices into `points`."""

    @staticmethod
    def from_mesh(
        points: Iterable[VectorLike], triangles: Iterable[Sequence[int]], handle: PosedHandle
    ) -> Shape:
        """Stores a mesh, given in the scene, in the space of a handle as it now stands."""
        check_type("handle", handle, PosedHandle)
        stored = _native.shape_from_mesh(points, triangles, handle.position, handle.rotation)
        return Shape(points=stored[0], triangles=stored[1])


class Rig(Unchanging):
    """A skeleton's components, ready to evaluate. It holds no pose, and never changes."""

    _notes: Sequence[str] = ()

    def __init__(self, skeleton: Skeleton, description: Mapping[str, Any] | str) -> None:
        """Builds just what is described: by a rig file's text, or by a dict with the same keys.

        Text of a newer version is refused.
        """
        self._native = _native.Rig(unwrap(skeleton), *_text_or_json(description))

    @staticmethod
    def find(skeleton: Skeleton, *, up: VectorLike = (0, 1, 0), meshes: Iterable[Mesh] = ()) -> Rig:
        """Finds the rig of a biped or a quadruped. A skeleton that is neither gets only `root`.

        `up` is the scene's. What the meshes show goes into the description, so they are not
        needed again.
        """
        native, notes = _native.Rig.find(unwrap(skeleton), up, mesh_list(meshes))
        return wrap(Rig, native, _notes=notes)

    def corrected(self, corrections: Mapping[str, Any] | str) -> Rig:
        """This rig with a rig file, as text or a dict, laid over it field by field."""
        return wrap(Rig, self._native.corrected(*_text_or_json(corrections)))

    def with_shape(self, handle: str, shape: Shape | None) -> Rig:
        """This rig with another shape for a handle, or with `None` the default one."""
        check_type("shape", shape, Shape | None)
        mesh = None if shape is None else to_json(vars(shape))
        return wrap(Rig, self._native.with_shape(handle, mesh), _notes=self._notes)

    def to_text(self) -> str:
        """The whole rig as a rig file with a format version, which `Rig(skeleton, text)` reads."""
        return self._native.text()

    @property
    def description(self) -> dict[str, Any]:
        """The whole rig as a new dict, with the keys of a rig file."""
        return dict(json.loads(self._native.description()))

    @property
    def notes(self) -> list[str]:
        """What `find` could not find, or was in doubt about."""
        return list(self._notes)

    @cached_property
    def skeleton(self) -> Skeleton:
        """The bones."""
        return wrap(Skeleton, self._native.skeleton())

    @cached_property
    def components(self) -> tuple[Component, ...]:
        """The described components, from the root outward."""
        return tuple(self.component(name) for name in self._native.component_names())

    def component(self, name: str) -> Component:
        """The component with this name in any letter case, or any bone as `bone:NAME`."""
        facts = self._native.component(name)
        handles = tuple(Handle(**handle) for handle in facts.pop("handles"))
        channels = tuple(Channel(**channel) for channel in facts.pop("channels"))
        end, bones = facts.pop("end_handle"), tuple(facts.pop("bones"))
        end = next(handle for handle in handles if handle.path == end)
        return Component(**facts, bones=bones, handles=handles, end_handle=end, channels=channels)

    def shape(self, handle: str) -> Shape:
        """The shape that a handle was given, or else its default. Its `matrix` places it."""
        points, triangles = self._native.shape(handle)
        return Shape(points=points, triangles=triangles)

    @property
    def up(self) -> Vector:
        """From the character's feet toward the sky, at rest."""
        return self._native.axes()[0]

    @property
    def forward(self) -> Vector:
        """The way the character faces, at rest."""
        return self._native.axes()[1]

    def __reduce__(self) -> tuple[object, ...]:
        return Rig, (self.skeleton, self.to_text()), {"_notes": self._notes}

    def __repr__(self) -> str:
        return f"<flexor.Rig of {', '.join(self._native.component_names()) or 'nothing'}>"


def _text_or_json(description: Mapping[str, Any] | str) -> tuple[str, bool]:
    if isinstance(description, str):
        return description, False
    if not isinstance(description, Mapping):
        raise TypeError(
            f"a rig needs a rig file's text or a dict, not {type(description).__name__}"
        )
    fields = dict(description)
    if (version := fields.pop("version", 1)) != 1:
        raise ValueError(f"the rig is of version {version!r}, but only version 1 can be read")
    return to_json(fields), True
