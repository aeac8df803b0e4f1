"""The node's pose attributes, one for each channel that any limb can have.

Scenes and animation files store these names, so the table only ever grows.
"""

import math
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

Unit: TypeAlias = Literal["angle", "distance", "factor"]

MOST_JOINTS = 6
JOINT_HANDLES = (
    *("shoulder", "elbow", "carpus", "carpus2", "carpus3"),
    *("hip", "knee", "hock", "hock2", "hock3"),
    *("wrist", "ankle", "foot"),
)
# The values of `space`. Each but the first is an index into `spaceMatrix`.
SPACES = ("parent", "world", *(f"space{index}" for index in range(2, 16)))
PARENT, WORLD = 0, 1


@dataclass(frozen=True)
class Attribute:
    """A channel as Maya holds it. Its default and limits are in Maya's internal units."""

    channel: str
    unit: Unit
    default: float = 0.0
    minimum: float | None = None
    maximum: float | None = None

    @property
    def name(self) -> str:
        """`elbow.rotate.z` is `elbowRotateZ`."""
        return re.sub(r"[._](.)", lambda match: match[1].upper(), self.channel)

    def to_channel(self, value: float) -> float:
        return math.degrees(value) if self.unit == "angle" else value

    def from_channel(self, value: float) -> float:
        return math.radians(value) if self.unit == "angle" else value


def _table() -> Iterator[Attribute]:
    """In the order of the Channel Box."""
    for setting in ("path", "pole_hold", "softness", "stretch"):
        yield Attribute(setting, "factor", 0.0, 0.0, 1.0)
    yield Attribute("pitch", "factor", 0.0, -1.0, 1.0)
    for setting in ("roll", "bank", "bow", "twist"):
        yield Attribute(setting, "angle", 0.0, -math.tau, math.tau)
    yield from (Attribute(f"goal.{axis}", "distance") for axis in "xyz")
    yield from (Attribute(f"orient.{axis}", "angle") for axis in "xyz")
    yield from (Attribute(f"pole.{axis}", "distance") for axis in "xyz")
    for joint in ("blade", *JOINT_HANDLES):
        yield from (Attribute(f"{joint}.rotate.{axis}", "angle") for axis in "xyz")
    for joint in JOINT_HANDLES:
        for measure in ("length", "thickness.y", "thickness.z"):
            yield Attribute(f"{joint}.{measure}", "factor", 1.0, 1e-3, 1e3)
    yield Attribute("fk.overreach", "factor", 0.0, 0.0)
    yield from (Attribute(f"fk.{setting}", "angle") for setting in ("roll", "bank"))
    for hinge in range(1, MOST_JOINTS - 1):
        for side in ("forward", "aside"):
            yield Attribute(f"fk.hinge{hinge}.{side}", "factor", 0.0, -1.0, 1.0)
        yield Attribute(f"fk.hinge{hinge}.slack", "angle", math.pi, 0.0, math.pi)


BY_NAME = {attribute.name: attribute for attribute in _table()}
NAME_OF = {attribute.channel: name for name, attribute in BY_NAME.items()}


def to_channels(pose: Mapping[str, float]) -> dict[str, float]:
    return {BY_NAME[name].channel: BY_NAME[name].to_channel(value) for name, value in pose.items()}


def from_channels(channels: Mapping[str, float]) -> dict[str, float]:
    named = ((NAME_OF[channel], value) for channel, value in channels.items())
    return {name: BY_NAME[name].from_channel(value) for name, value in named}


def changes(before: Mapping[str, float], after: Mapping[str, float]) -> dict[str, float]:
    """The attributes of the channels that differ, other than by rounding to single precision."""

    def single(value: float) -> float:
        return float(struct.unpack("f", struct.pack("f", value))[0])

    return from_channels(
        {channel: value for channel, value in after.items() if value != single(before[channel])}
    )
