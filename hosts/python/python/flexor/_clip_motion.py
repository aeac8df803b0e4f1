"""How fast a clip goes, and when each foot is down."""

from __future__ import annotations

import json
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class GroundContact:
    """One stay of a foot on the ground."""

    component: str
    """The name of the leg."""
    start: float
    """When it lands, in seconds."""
    end: float
    """When it lifts."""


@dataclass(frozen=True, kw_only=True)
class ClipMotion:
    """How a clip moves a figure. Vectors are in the scene, in metres a second."""

    velocity: tuple[float, float, float]
    """The body's mean velocity along the floor."""
    turn_rate: float
    """How fast it turns to its left on average, in degrees a second."""
    in_place_velocity: tuple[float, float, float] | None
    """If it walks in place, the velocity at which to move it so that its feet do not slide."""
    loops: bool
    """Whether it ends in its first pose, once the travel is taken out."""
    contacts: list[GroundContact]
    """By leg, and then in order of time. One that crosses a loop's seam is listed twice."""


def clip_motion(text: str) -> ClipMotion:
    """Reads what the native module measured."""
    fields = json.loads(text)
    in_place = fields["in_place_velocity"]
    return ClipMotion(
        velocity=tuple(fields["velocity"]),
        turn_rate=fields["turn_rate"],
        in_place_velocity=in_place and tuple(in_place),
        loops=fields["loops"],
        contacts=[
            GroundContact(component=one["component"], start=one["from"], end=one["until"])
            for one in fields["contacts"]
        ],
    )
