"""Clips, and the bakes that make them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Literal

from . import _native
from ._skeleton import Pose, Skeleton
from ._types import Unchanging, VectorLike, check_type, to_json, unwrap, wrap

if TYPE_CHECKING:
    import numpy
    from numpy.typing import ArrayLike, NDArray


class Clip(Unchanging):
    """A named animation of one skeleton, which starts at time zero."""

    _native: _native.Clip

    def __init__(self) -> None:
        raise TypeError("a Clip comes from `Document.clips`, a bake or `Clip.from_poses`")

    @staticmethod
    def from_poses(
        skeleton: Skeleton, poses: Iterable[Pose], *, fps: float, name: str = ""
    ) -> Clip:
        """A motion of your own, with one pose for each frame."""
        natives = [unwrap(pose) for pose in poses]
        return wrap(Clip, _native.Clip.from_poses(unwrap(skeleton), natives, fps, name))

    @property
    def name(self) -> str:
        """Its name, which may be empty."""
        return self._native.name()

    @property
    def seconds(self) -> float:
        """How long it lasts."""
        return self._native.seconds()

    def pose(self, seconds: float) -> Pose:
        """The pose at a time. A time outside the clip gives its first or last pose."""
        return wrap(Pose, self._native.pose(seconds))

    def poses(self, seconds: ArrayLike) -> NDArray[numpy.float32]:
        """The pose at each of many times, as an array of shape (..., bones, 10)."""
        from ._arrays import sampled

        return sampled(self._native.poses, "seconds", seconds)

    def named_values(self, seconds: float) -> dict[str, float]:
        """What it animates besides bones at a time, such as the weights of morph targets."""
        return dict(self._native.named_values(seconds))

    def __repr__(self) -> str:
        return f"<flexor.Clip {self.name!r} of {self.seconds:.3g} s>"


@dataclass(frozen=True, kw_only=True)
class BakeSettings:
    """How a shot becomes a clip."""

    name: str = "flexor"
    """The new clip's name, which in an export replaces the character's clip of that name. The
    default replaces none: if it is taken, the clip is `flexor-2`, `flexor-3` and so on."""
    replace: bool = False
    """Whether the name `flexor` replaces a clip, as any other name does."""
    fps: float | None = None
    """How densely to sample, which never retimes. The default is the document's rate."""
    seconds: float | None = None
    """The length. The default runs to the last key or the base clip's end, whichever is later."""
    springs: bool = False
    """Whether the character's spring bones are simulated into the clip."""
    wind: VectorLike | None = None
    """A force on them, in the scene."""
    ragdoll_from: float | None = None
    """The time in seconds at which the body is handed to physics."""
    write_ragdoll: bool = False
    """Whether an export gets the ragdoll as OMI physics, if the file has none of its own."""
    reduce: float | None = None
    """Drops keys for as long as no joint, nor a point 10 cm from one, strays by more than this many
    millimetres. The default keeps a key on every frame."""
    travel: Literal["keep", "root", "hips", "none"] = "keep"
    """Which bone has the travel. For `"root"`, an export adds a root bone if there is none."""


def base_settings(
    repeat: int,
    contacts: bool,
    frames: tuple[int, int] | None,
    cycle: bool,
    mirror: bool,
    speed: float,
) -> dict[str, object]:
    """What is done to a base clip, as the native module reads it."""
    if not 1 <= repeat < 2**32:
        raise ValueError(f"`repeat` is out of range: {repeat}; a clip plays at least once")
    check_type("speed", speed, Real)
    if frames is not None:
        is_pair = isinstance(frames, tuple | list) and len(frames) == 2
        if not is_pair or not all(isinstance(frame, Integral) for frame in frames):
            raise TypeError(f"`range` needs a first and a last frame, not {frames!r}")
        if not all(0 <= frame < 2**32 for frame in frames):
            raise ValueError(f"`range` is outside the clip: {frames}")
    return {
        "repeat": repeat,
        "contacts": bool(contacts),
        "range": frames and tuple(frames),
        "cycle": bool(cycle),
        "mirror": bool(mirror),
        "speed": speed,
    }


def settings_json(settings: BakeSettings) -> str:
    """The settings as the native module reads them."""
    check_type("settings", settings, BakeSettings)
    check_type("name", settings.name, str)
    check_type("travel", settings.travel, str)
    for name in ("fps", "seconds", "ragdoll_from", "reduce"):
        check_type(name, getattr(settings, name), Real | None)
    switches = ("replace", "springs", "write_ragdoll")
    flags = {name: bool(getattr(settings, name)) for name in switches}
    return to_json(vars(settings) | flags)


class Baked(Unchanging):
    """A document as it was at its bake. Later edits do not change it."""

    _native: _native.Baked

    def __init__(self) -> None:
        raise TypeError("a Baked comes from `Document.bake`")

    @property
    def clip(self) -> Clip:
        """The motion, with a key on every frame unless it was reduced."""
        return wrap(Clip, self._native.clip())

    @property
    def frames(self) -> int:
        """How many frames were sampled."""
        return self._native.frames()

    @property
    def fps(self) -> float:
        """How many of them there are to a second."""
        return self._native.fps()

    @property
    def warnings(self) -> list[str]:
        """Where the clip is not quite the shot, and which clip an export replaces."""
        return self._native.warnings()

    def export(self, path: str | os.PathLike[str]) -> list[str]:
        """Writes the character with the clip as its last animation: `.glb`, `.gltf`, `.vrm` or
        `.fbx`. A `.vrma` or a `.bvh` is the skeleton and the clip, and a `.flexor` is a `Pack`.
        Returns a warning for each thing that the format cannot hold."""
        return self._native.export(path)

    def __repr__(self) -> str:
        return f"<flexor.Baked of {self.frames} frames at {self.fps:g} fps>"
