"""A character with its rig and keys."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from types import EllipsisType
from typing import TYPE_CHECKING, Literal

from . import _native
from ._channels import Channels
from ._clip_motion import ClipMotion, clip_motion
from ._edit import Edit, EditWarning, edit_json
from ._motion import Baked, BakeSettings, Clip, base_settings, settings_json
from ._move_set import AddedClips, BakedSet
from ._posed import Posed
from ._rig import Rig
from ._skeleton import Mesh, Skeleton, mesh_list
from ._types import Ease, check_type, unwrap, wrap

if TYPE_CHECKING:
    import numpy
    from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, kw_only=True)
class Key:
    """A key, as a timeline shows it."""

    frame: int
    """Its frame."""
    ease: Ease
    """Its timing."""
    fk: bool
    """Whether it holds the FK channels. Only in a layered limb can this or `ik` be false."""
    ik: bool
    """Whether it holds the IK channels and the settings."""


@dataclass(frozen=True, kw_only=True)
class Fault:
    """Something that a viewer would see as wrong."""

    kind: str
    """As `flexor check` names it, such as `foot-slide`."""
    bone: str
    """The name of the bone at fault."""
    component: str | None
    """The component that the bone belongs to."""
    frame: int | None
    """The frame at which it starts. A fault of the rig has none."""
    last_frame: int | None
    """The frame at which it ends."""
    amount: float
    """How bad it is: a distance, degrees or a fraction, by its kind."""
    message: str
    """All of that in words."""

    def __str__(self) -> str:
        return self.message


class Document:
    """A character with its rig, its keys and the settings of its bake, in metres with Y up.

    It may hold many clips, each with a base, keys and settings of its own. What speaks of those is
    about the `chosen_clip`. Each change is one undo step, or raises and changes nothing.
    """

    # So that a misspelt setting raises.
    __slots__ = ("__weakref__", "_native", "_rig")
    _rig: Rig

    def __init__(
        self, skeleton: Skeleton, *, meshes: Iterable[Mesh] = (), clips: Iterable[Clip] = ()
    ) -> None:
        """A character of your own, with the rig that is found for it.

        It can be baked and exported. A shot names its character's file, so to `save` one, open
        the export.
        """
        natives = [unwrap(clip) for clip in clips]
        self._native = _native.Document(unwrap(skeleton), mesh_list(meshes), natives)

    @staticmethod
    def open(
        path: str | os.PathLike[str],
        *,
        unit: str | float | None = None,
        up: Literal["x", "y", "z", "-x", "-y", "-z"] | None = None,
        root_positions: str | None = None,
        allow_outside_files: bool = False,
    ) -> Document:
        """Opens a glTF, VRM, FBX or BVH file, a saved shot, `demo:mannequin` or `demo:dog`.

        Keys go on the rest pose, or on a BVH's clip, until `set_base`. The keywords are the command
        line's options of the same names.
        """
        unit = None if unit is None else str(unit)
        native = _native.Document.open(path, unit, up, root_positions, allow_outside_files)
        return wrap(Document, native)

    @property
    def warnings(self) -> list[str]:
        """What was amiss while opening, though not enough to stop it."""
        return self._native.warnings()

    @property
    def skeleton(self) -> Skeleton:
        """Every node of the file, joint or not."""
        return self.rig.skeleton

    @property
    def rig(self) -> Rig:
        """The rig. To change it, give `set_rig` a corrected one."""
        native, notes = self._native.rig()
        if not hasattr(self, "_rig") or not self._rig._native.is_same(native):
            self._rig = wrap(Rig, native, _notes=notes)
        return self._rig

    def set_rig(self, rig: Rig) -> list[str]:
        """Takes another rig's description. Keys are kept; the result names any that were lost."""
        return self._native.set_rig(unwrap(rig))

    @property
    def clips(self) -> list[Clip]:
        """The character's own animations."""
        return [wrap(Clip, clip) for clip in self._native.clips()]

    @property
    def figures(self) -> list[str]:
        """The file's figures by the names of their top nodes, the likeliest first."""
        return self._native.figures()

    @property
    def figure(self) -> str:
        """The figure that is rigged. Until one is set or keyed, the base clip decides."""
        return self._native.figure()

    def set_figure(self, name: str) -> list[str]:
        """Rigs another of the `figures`. The result names any keys that had to be dropped."""
        check_type("name", name, str)
        return self._native.set_figure(name)

    @property
    def default_clip(self) -> int | None:
        """The index of the first of `clips` that moves, or else 0, or `None` if there are none."""
        return self._native.default_clip()

    def set_base(
        self,
        clip: str | int | EllipsisType | None = ...,
        *,
        repeat: int = 1,
        source: Document | None = None,
        contacts: bool = True,
        range: tuple[int, int] | None = None,
        cycle: bool = False,
        mirror: bool = False,
        speed: float = 1,
    ) -> list[str]:
        """Puts the keys on a clip, by name or index, or with `None` on the rest pose.

        With `source` it is that character's clip, fitted to this one, and the result says what had
        no counterpart. With `clip` left out, it is the `default_clip`. A fit keeps the hands'
        `contacts`. The clip is then cut to a `range` of frames, both included, and to its best
        `cycle`; it is mirrored, played at a `speed`, and repeated.
        """
        check_type("source", source, Document | None)
        if isinstance(clip, EllipsisType):
            clip = (self if source is None else source).default_clip
        if isinstance(clip, Clip):
            raise TypeError("`clip` needs a name or an index, not Clip")
        settings = base_settings(repeat, contacts, range, cycle, mirror, speed)
        if clip is None and (repeat != 1 or source is not None):
            raise ValueError("`repeat` and `source` need a clip")
        return self._native.set_base(clip, settings, None if source is None else unwrap(source))

    @property
    def base_frames(self) -> tuple[int, int] | None:
        """The first and the last frame of the base clip, if a range or a cycle chose them."""
        return self._native.base_frames()

    def measure(self, clip: str | int | None = None) -> ClipMotion:
        """The velocity and the ground contacts of one of `clips`, or else of the shot."""
        return clip_motion(self._native.measure(clip))

    @property
    def fps(self) -> float:
        """The rate that numbers the frames. When it is set, keys and pins keep their times."""
        return self._native.fps()

    @fps.setter
    def fps(self, fps: float) -> None:
        self._native.set_fps(fps)

    @property
    def last_frame(self) -> int:
        """The frame at which a bake ends."""
        return self._native.last_frame()

    @property
    def looping(self) -> bool:
        """Whether the keys are read as a loop."""
        return self._native.looping()

    def set_looping(self, looping: bool) -> list[EditWarning]:
        """Reads the keys as a loop, or stops doing so. It changes none of them."""
        return [EditWarning(**warning) for warning in self._native.set_looping(looping)]

    def apply(self, *edits: Edit) -> list[EditWarning]:
        """Applies edits in order, all or none. Each keys its component at its frame."""
        raised = self._native.apply([edit_json(edit) for edit in edits]) if edits else []
        return [EditWarning(**warning) for warning in raised]

    def apply_script(self, path: str | os.PathLike[str]) -> list[str]:
        """Applies an edit script. Each warning starts with its file and line."""
        return self._native.apply_script(path)

    def lock_feet(self) -> list[str]:
        """Pins each foot while it is on the ground, and says what was done."""
        return self._native.lock_feet()

    def undo(self) -> bool:
        """Takes back the last change, and says whether there was one."""
        return self._native.undo()

    def redo(self) -> bool:
        """Makes the last undone change again, and says whether there was one."""
        return self._native.redo()

    def keys(self, component: str) -> list[Key]:
        """A component's keys, by frame."""
        return [Key(**key) for key in self._native.keys(component)]

    def evaluate(self, frame: float) -> Posed:
        """The pose at a frame, which may have a fraction, before any springs or ragdoll."""
        return wrap(Posed, self._native.evaluate(frame))

    def face(self, frame: float = 0) -> dict[str, float]:
        """The value of each expression and morph target. `Edit("face", set=...)` keys them."""
        return dict(self._native.face(frame))

    def channels(self, frame: float) -> Channels:
        """A copy of the keys, sampled at a frame."""
        return wrap(Channels, self._native.channels(frame), _rig=self.rig)

    def poses(self, frames: ArrayLike) -> NDArray[numpy.float32]:
        """The pose at each of many frames, across cores, as an array of shape (..., bones, 10)."""
        from ._arrays import sampled

        return sampled(self._native.poses, "frames", frames)

    def check(self) -> list[Fault]:
        """The rig's faults, then the shot's in order of time."""
        return [Fault(**fault) for fault in self._native.check()]

    @property
    def bake_settings(self) -> BakeSettings:
        """How the shot is baked. They are saved with it."""
        settings = json.loads(self._native.bake_settings())
        wind = settings.pop("wind", None)
        return BakeSettings(**settings, wind=wind and tuple(wind))

    @bake_settings.setter
    def bake_settings(self, settings: BakeSettings) -> None:
        self._native.set_bake_settings(settings_json(settings))

    def bake(self, settings: BakeSettings | None = None) -> Baked:
        """Evaluates every frame into a clip, with `bake_settings` or else with these."""
        return wrap(Baked, self._native.bake(None if settings is None else settings_json(settings)))

    @property
    def clip_names(self) -> list[str]:
        """The shot's clips, in the order of an export. There is at least one."""
        return self._native.clip_names()

    @property
    def chosen_clip(self) -> str:
        """The one of those that is edited."""
        return self._native.chosen_clip()

    def choose_clip(self, clip: str | int) -> None:
        """Goes over to another of the shot's clips, by name or index."""
        self._native.choose_clip(clip)

    def add_clip(self, name: str) -> str:
        """Adds a clip with no keys, and chooses it. Gives its name, numbered if that was taken."""
        check_type("name", name, str)
        return self._native.add_clip(name)

    def copy_clip(self, clip: str | int) -> str:
        """Puts a copy of a clip after it, and chooses the copy. Gives its name."""
        return self._native.copy_clip(clip)

    def rename_clip(self, clip: str | int, name: str) -> None:
        """Gives a clip a name that no other of the shot has."""
        check_type("name", name, str)
        self._native.rename_clip(clip, name)

    def delete_clip(self, clip: str | int) -> None:
        """Deletes a clip, unless it is the only one."""
        self._native.delete_clip(clip)

    def add_clips(
        self,
        *paths: str | os.PathLike[str],
        repeat: int = 1,
        contacts: bool = True,
        range: tuple[int, int] | None = None,
        cycle: bool = False,
        mirror: bool = False,
        speed: float = 1,
        lock_feet: bool = False,
        settings: BakeSettings | None = None,
        output: str | os.PathLike[str] | None = None,
        allow_outside_files: bool = False,
    ) -> AddedClips:
        """Fits every clip of these files and folders, across cores, as `--all-clips` does.

        With no path it takes the character's own. A bad file or clip is among the result's
        `failures`, and the others are added. `output` is where you will export: an earlier export
        there is not taken for a source. The keywords of `set_base` are applied to each clip.
        """
        batch = {
            "paths": [os.fspath(path) for path in paths],
            "base": base_settings(repeat, contacts, range, cycle, mirror, speed),
            "settings": settings_json(BakeSettings() if settings is None else settings),
            "lock_feet": bool(lock_feet),
            "output": None if output is None else os.fspath(output),
            "outside_files": bool(allow_outside_files),
        }
        return AddedClips(**self._native.add_clips(batch))

    @property
    def only_new(self) -> bool:
        """Whether an export leaves out the character's own clips."""
        return self._native.only_new()

    @only_new.setter
    def only_new(self, only_new: bool) -> None:
        self._native.set_only_new(bool(only_new))

    def check_all(self) -> dict[str, list[Fault]]:
        """What `check` says of each of the shot's clips, by name."""
        found = self._native.check_all()
        return {name: [Fault(**fault) for fault in faults] for name, faults in found}

    def bake_all(self) -> BakedSet:
        """Bakes every clip of the shot, across cores. It raises only if none can be baked."""
        return wrap(BakedSet, self._native.bake_all())

    def copy(self) -> Document:
        """The same character, keys and history, to be changed apart from these."""
        return wrap(Document, self._native.copy())

    def __copy__(self) -> Document:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Document:
        return self.copy()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the shot: rig, keys and settings, with the path of the character."""
        self._native.save(path)

    def __repr__(self) -> str:
        frames = f"frames 0 to {self.last_frame} at {self.fps:g} fps"
        return f"<flexor.Document of {len(self.skeleton)} bones, {frames}>"
