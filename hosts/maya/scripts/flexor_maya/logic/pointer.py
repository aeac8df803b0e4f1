"""The manipulator, across any number of limbs: what is hovered, what is held, what to draw."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import flexor

from .limb import Instant
from .matrices import Vector

MODES = ("move", "rotate", "scale")
ORIENTATIONS = ("local", "rest", "parent", "world")


@dataclass(frozen=True)
class Shown:
    """A limb in the scene."""

    node: str
    instant: Instant
    active_handle: str | None
    """`None` if the limb is not selected, and empty for its end."""


@dataclass
class Grab:
    """A press on a limb, and the drag since."""

    start: Shown
    controls: flexor.Controls
    pick: flexor.Pick
    edit: flexor.Edit | None = None


class Pointer:
    """Pixels count from the viewport's top left corner."""

    def __init__(self) -> None:
        self.is_active = False
        self.mode: Any = MODES[0]
        self.orientation: Any = ORIENTATIONS[0]
        self.grab: Grab | None = None
        self._hovered: tuple[str, flexor.Pick] | None = None
        self._hovered_from: tuple[flexor.Camera, Vector] | None = None

    def choose(self, mode: str, orientation: str) -> None:
        """What is empty stays as it is."""
        for given, known in ((mode, MODES), (orientation, ORIENTATIONS)):
            if given and given not in known:
                raise ValueError(f"{given!r} is none of {', '.join(known)}")
        self.mode, self.orientation = mode or self.mode, orientation or self.orientation

    def next_mode(self) -> None:
        self.mode = MODES[(MODES.index(self.mode) + 1) % len(MODES)]

    def hover(self, limbs: Iterable[Shown], camera: flexor.Camera, pixel: Vector) -> bool:
        """Returns whether the highlight has changed."""
        before, under = self._hovered, self._under(limbs, camera, pixel)
        self._hovered = (under.start.node, under.pick) if under else None
        self._hovered_from = camera, pixel
        return self._hovered != before

    def press(self, limbs: Iterable[Shown], camera: flexor.Camera, pixel: Vector) -> Grab | None:
        self._hovered, self.grab = None, self._under(limbs, camera, pixel)
        if self.grab:
            self.grab.controls.press(self.grab.start.instant.posed, camera, pixel)
        return self.grab

    def drag(self, pixel: Vector) -> dict[str, float]:
        """The attributes that differ from what they were at the press."""
        if self.grab is None or (edit := self.grab.controls.drag(pixel)) is None:
            return {}
        changes, _ = self.grab.start.instant.edited(edit)
        self.grab.edit = edit
        return changes

    def release(self) -> Grab | None:
        grab, self.grab = self.grab, None
        return grab

    def draw(self, limb: Shown, camera: flexor.Camera) -> list[flexor.Primitive]:
        if self.grab and self.grab.start.node == limb.node:
            return self.grab.controls.draw(limb.instant.posed, camera)
        controls = self._controls(limb)
        is_hovered = self.is_active and self._hovered and self._hovered[0] == limb.node
        if is_hovered and self._hovered_from:
            controls.hover(limb.instant.posed, *self._hovered_from)
        return controls.draw(limb.instant.posed, camera, manipulator=self.is_active)

    def _controls(self, limb: Shown) -> flexor.Controls:
        rig, component = limb.instant.limb.rig, limb.instant.limb.component
        controls = flexor.Controls(rig, tool=self.mode, orientation=self.orientation)
        if limb.active_handle is not None:
            named = (one for one in component.handles if one.name == limb.active_handle)
            controls.selected = next(named, component.end_handle).path
        return controls

    def _under(self, limbs: Iterable[Shown], camera: flexor.Camera, pixel: Vector) -> Grab | None:
        """A manipulator goes before any handle, and a near handle before a far one."""
        hits = []
        for limb in limbs:
            controls = self._controls(limb)
            if pick := controls.hover(limb.instant.posed, camera, pixel):
                hits.append(Grab(limb, controls, pick))

        def rank(hit: Grab) -> tuple[bool, float]:
            at = hit.start.instant.posed.handle(hit.pick.handle).position
            return hit.pick.part is None, math.dist(at, camera.ray(pixel)[0])

        return min(hits, key=rank, default=None)
