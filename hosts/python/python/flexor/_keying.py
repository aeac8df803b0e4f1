"""Flexor's rules for keys and pins, on a host's own curves.

This is for the hosts that ship with this very version, and is no part of the stable API.

A host reads its curves into a `Timeline`, calls `key_edit`, and writes the changes that come back.
It then reads its curves again, calls `settle_keys` with those changes, and writes what comes back
from that. Times are the host's frames, and may be negative or have fractions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from ._channels import Channels, Hold
from ._edit import Edit, EditWarning, edit_json
from ._rig import Rig
from ._skeleton import Pose
from ._types import Ease, unwrap, wrap

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Sample:
    """A base pose, and the channels that act on it."""

    base: Pose
    channels: Channels


@dataclass(frozen=True, kw_only=True)
class KeyList:
    """Keys in order of time."""

    times: list[float]
    eases: list[Ease]
    spaces: list[str]
    values: NDArray[numpy.float32]
    """Flat: each of `Component.channels` for the first key, then for the next."""


@dataclass(frozen=True, kw_only=True)
class PinSpan:
    """A pin that holds from `first` to `last`. Its fades lie outside those, and are in frames."""

    first: float
    last: float
    fade_in: float
    fade_out: float
    hold: Hold


@dataclass(frozen=True, kw_only=True)
class Track:
    """One component's keys and pins. Only a layered limb has `fk_keys`."""

    component: str
    keys: KeyList
    fk_keys: KeyList
    pins: list[PinSpan]


@dataclass(frozen=True, kw_only=True)
class Timeline:
    """All that the rules need of a host."""

    rig: Rig
    fps: float
    start: float
    """The first time that it plays."""
    ease: Ease
    """The timing of new keys."""
    tracks: list[Track]
    play: Callable[[float], Sample]
    """What its curves give at a time. It is asked only where a rule needs the pose."""


@dataclass(frozen=True, kw_only=True)
class KeyChange:
    """A key to write or, if it has no `values`, to remove."""

    time: float
    is_fk: bool
    """Whether it is one of `Track.fk_keys`."""
    is_new: bool
    values: list[float] | None
    space: str | None
    ease: Ease | None
    """`None` if it keeps its timing."""


@dataclass(frozen=True, kw_only=True)
class PinChange(PinSpan):
    """A pin as it is to be."""

    origin: int | None
    """Which of `Track.pins` it was."""
    is_changed: bool


@dataclass(frozen=True, kw_only=True)
class TrackChange:
    """What to write into one component's curves."""

    component: str
    keys: list[KeyChange]
    pins: list[PinChange] | None
    """All that it now has, or `None` if they stay as they are."""
    reach: tuple[float, float] | None
    """The times between which the edit may change how it plays."""


@dataclass(frozen=True)
class ShownEdit:
    """The result of an edit that keys nothing."""

    channels: Channels
    components: list[str]
    """Those that the edit would key."""
    warnings: list[EditWarning]


def show_edit(shown: Sample, edit: Edit, time: float) -> ShownEdit:
    """Applies an edit to one pose. It reads no keys, so it takes as long in any action."""
    rig = shown.channels.rig
    channels, components, raised = _native.show_edit(unwrap(rig), shown, edit_json(edit), time)
    warnings = [EditWarning(**warning) for warning in raised]
    return ShownEdit(wrap(Channels, channels, _rig=rig), components, warnings)


def key_edit(
    timeline: Timeline, shown: Sample, edit: Edit, time: float, until: float | None = None
) -> list[TrackChange]:
    """The keys and pins that an edit of the shown pose changes.

    `time` and `until` stand for the edit's `frame` and `pin_until`.
    """
    return _changes(_native.key_edit(timeline, shown, edit_json(edit), time, until))


def key_switches(timeline: Timeline, components: list[str]) -> list[TrackChange]:
    """The keys that stop these components' curves from blending across a switch of space."""
    return _changes(_native.key_switches(timeline, components))


def settle_keys(timeline: Timeline, written: Iterable[TrackChange]) -> list[TrackChange]:
    """The keys in which FK and IK no longer agree, now that the timeline has these changes."""
    reaches = [(change.component, change.reach) for change in written if change.reach]
    return _changes(_native.settle_keys(timeline, reaches))


def _changes(records: list[dict[str, Any]]) -> list[TrackChange]:
    changes = []
    for record in records:
        record["keys"] = [KeyChange(**key) for key in record["keys"]]
        if record["pins"] is not None:
            pins = (pin | {"hold": Hold(**pin["hold"])} for pin in record["pins"])
            record["pins"] = [PinChange(**pin) for pin in pins]
        changes.append(TrackChange(**record))
    return changes
