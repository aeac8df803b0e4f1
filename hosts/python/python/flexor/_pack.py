"""Packs: what a game loads."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from . import _native
from ._motion import Baked, Clip
from ._move_set import BakedSet
from ._skeleton import Pose, Skeleton
from ._types import Matrix, Unchanging, Vector, check_type, unwrap, wrap

if TYPE_CHECKING:
    import numpy
    from numpy.typing import ArrayLike, NDArray

    Clips: TypeAlias = str | Sequence[str] | ArrayLike


class Event(NamedTuple):
    """A named instant of a clip."""

    seconds: float
    name: str


class Contact(NamedTuple):
    """One stay of a foot on the ground. It ends after the clip does if it crosses a loop's seam."""

    limb: str
    start: float
    end: float


class Skin(NamedTuple):
    """The index of each bone that deforms a mesh, and the inverse of its matrix when bound."""

    joints: list[int]
    inverse_binds: list[Matrix]


class PackedClip(Unchanging):
    """One clip of a pack. Its poses stay in place, and `Pack.travel` has its root motion.

    A time past its end wraps round if it loops, and otherwise gives its last pose.
    """

    _native: _native.Pack
    _index: int
    _name: str

    def __init__(self) -> None:
        raise TypeError("a PackedClip comes from `Pack.clips`")

    @property
    def name(self) -> str:
        """Its name, which no other clip of the pack has."""
        return self._name

    @property
    def index(self) -> int:
        """Its place in the pack. Arrays of these are the quickest way to say who plays what."""
        return self._index

    @property
    def seconds(self) -> float:
        """How long it lasts."""
        return self._native.timing(self._index)[0]

    @property
    def looping(self) -> bool:
        """Whether it ends as it starts."""
        return self._native.timing(self._index)[1]

    @property
    def velocity(self) -> Vector:
        """Its travel from start to end, over its length."""
        return self._native.timing(self._index)[2]

    @property
    def contacts(self) -> list[Contact]:
        """When its feet are on the ground, in the order that they land."""
        return [Contact(*contact) for contact in self._native.contacts(self._index)]

    @property
    def events(self) -> list[Event]:
        """Its events, in order of time."""
        return [Event(*event) for event in self._native.events(self._index, None)]

    def events_between(self, start: float, end: float) -> list[Event]:
        """The events from `start` up to `end`. Steps that follow one another give each once."""
        return [Event(*event) for event in self._native.events(self._index, (start, end))]

    def pose(self, seconds: float) -> Pose:
        """The pose at a time."""
        return wrap(Pose, self._native.pose(self._index, seconds))

    def poses(self, seconds: ArrayLike) -> NDArray[numpy.float32]:
        """The pose at each of many times, as an array of shape (..., bones, 10)."""
        from ._arrays import sampled

        return sampled(partial(self._native.poses, self._index), "seconds", seconds)

    def morph_weights(self, seconds: float) -> dict[str, float]:
        """The weight of every morph target at a time."""
        return dict(self._native.morph_weights(self._index, seconds))

    def __repr__(self) -> str:
        return f"<flexor.PackedClip {self.name!r} of {self.seconds:.3g} s>"


class Pack(Unchanging):
    """One character's skeleton, anatomy, skins, physics and packed clips. It never changes."""

    def __init__(self, data: bytes | bytearray | memoryview) -> None:
        """Reads the bytes of a `.flexor` file. Any that are cut or damaged raise `ValueError`."""
        check_type("data", data, bytes | bytearray | memoryview)
        self._native = _native.Pack(bytes(data))

    @staticmethod
    def open(path: str | os.PathLike[str]) -> Pack:
        """Reads a `.flexor` file."""
        data = Path(path).read_bytes()
        try:
            return Pack(data)
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None

    @staticmethod
    def from_baked(baked: Baked | BakedSet) -> tuple[Pack, list[str]]:
        """What `baked.export("hero.flexor")` would write, and its warnings."""
        check_type("baked", baked, Baked | BakedSet)
        if isinstance(baked, Baked):
            native, warnings = _native.Pack.of_bake(unwrap(baked))
        else:
            native, warnings = _native.Pack.of_set(unwrap(baked))
        return wrap(Pack, native), warnings

    def to_bytes(self) -> bytes:
        """The pack as a `.flexor` file."""
        return self._native.to_bytes()

    @cached_property
    def skeleton(self) -> Skeleton:
        """The bones."""
        return wrap(Skeleton, self._native.skeleton())

    @property
    def parts(self) -> dict[str, list[str]]:
        """The bones of each part of the body, from the body outward, by names such as `leg.L`."""
        return dict(self._native.parts())

    @cached_property
    def skins(self) -> tuple[Skin, ...]:
        """The joints and inverse binds of each skin."""
        return tuple(Skin(*skin) for skin in self._native.skins())

    @cached_property
    def clips(self) -> Mapping[str, PackedClip]:
        """The clips by name, in the order of their indices."""
        names = self._native.clip_names()
        return MappingProxyType(
            {
                name: wrap(PackedClip, self._native, _index=index, _name=name)
                for index, name in enumerate(names)
            }
        )

    def with_clip(self, clip: Clip) -> Pack:
        """The same pack with a clip of its skeleton too, in place of any of that name.

        The clip is packed to 1 mm as it is: it plays once, and any travel stays in its poses.
        """
        check_type("clip", clip, Clip)
        return wrap(Pack, self._native.with_clip(unwrap(clip)))

    def with_event(self, clip: str, seconds: float, name: str) -> Pack:
        """The same pack with one more event in a clip."""
        return wrap(Pack, self._native.with_event(clip, seconds, name))

    def travel(self, clips: Clips, start: ArrayLike, end: ArrayLike) -> NDArray[numpy.float32]:
        """The root motion between two times, as (..., 4, 4): `placement = placement @ travel`.

        Clips go by name or by index, and all three arguments broadcast. A loop's laps add up.
        """
        import numpy

        from ._arrays import batch_of, finite, packed

        indices = clip_indices(self, clips)
        times = [finite("start", start), finite("end", end)]
        batch = batch_of({"clips": indices.shape, "start": times[0].shape, "end": times[1].shape})
        spans = packed(batch, [time[..., None] for time in times])
        matrices = self._native.travel(numpy.broadcast_to(indices, batch).flatten(), spans)
        return matrices.reshape(*batch, 4, 4)

    def __reduce__(self) -> tuple[object, ...]:
        return Pack, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<flexor.Pack of {len(self.skeleton)} bones and {len(self.clips)} clips>"


def clip_indices(pack: Pack, clips: Clips) -> NDArray[numpy.uint32]:
    """Clips that are given by name or by index, in the shape that they have."""
    import numpy

    given = numpy.asarray(clips)
    if given.dtype.kind == "U":
        names, places = numpy.unique(given, return_inverse=True)
        found = [unwrap(pack).find(str(name)) for name in names]
        return numpy.array(numpy.take(found, places), numpy.uint32).reshape(given.shape)
    if given.size and given.dtype.kind not in "iu":
        raise TypeError(f"`clips` needs names or indices, not {given.dtype}")
    outside = given[(given < 0) | (given >= len(pack.clips))]
    if outside.size:
        raise ValueError(f"there is no clip {outside[0]}: the pack has {len(pack.clips)}")
    return given.astype(numpy.uint32)
