"""A rig's channels as an object's custom properties, such as `arm.L.goal` and `arm.L.path`.

Custom properties are keyed by name, so an action suits any character with the same components.
"""

import hashlib
import math
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any

import flexor
from bpy.types import Object
from bpy.utils import escape_identifier

from .errors import Refusal

Numbers = tuple[float, ...]
# One component's properties, by `Field.name`.
Values = dict[str, Numbers]

# Keys hold places in these lists. Bones are numbered on from the spaces, so a new space must take
# a negative number.
SPACES = ("parent", "world", "hips")
PIVOTS: tuple[Any, ...] = ("end", "heel", "ball", "toe")
PIN_PLACE = ("pin.position", "pin.rotation", "pin.to", "pin.pivot", "pin.turns")

LONGEST_NAME = 63
# An edit leaves rounding of about this size in channels that it has not moved.
ROUNDING = 1e-6
HINTS = {
    "path": "How the end travels to the next key: on arcs at 0, in a straight line at 1",
    "pole_hold": "How firmly the bend points at the pole between keys",
    "softness": "The fraction of its length over which the limb eases into straight",
    "stretch": "How much of the way past its reach the limb makes up",
    "roll": "Degrees: back onto the heel below 0, onto the ball and the toe above",
    "bank": "Degrees onto the foot's outer edge, or below 0 its inner edge",
    "pitch": "Shifts the fold between the leg's upper and lower joints",
    "bow": "Degrees that the lower leg turns about the line from knee to foot",
    "twist": "Degrees that the upper leg turns about the line from hip to hock",
    "curl": "Degrees by which each joint curls",
    "look": "How far the head turns toward its target",
    "space": "What the end follows: 0 its parent, 1 the world, 2 the hips, and then each bone",
}


@dataclass(frozen=True)
class Field:
    """One custom property: a channel, the three axes of one, a space, or part of a pin."""

    name: str
    prop: str
    default: Numbers
    # `fk`, `ik`, `setting`, `space` or `pin`.
    role: str
    channels: tuple[flexor.Channel, ...] = ()

    @property
    def path(self) -> str:
        return f'["{escape_identifier(self.prop)}"]'

    @property
    def is_whole(self) -> bool:
        return self.name in ("space", "pin.to", "pin.pivot", "pin.turns")

    @property
    def steps(self) -> bool:
        """`path` says how to travel to the next key, so it too holds until then."""
        return self.is_whole or self.name == "path"

    @property
    def is_always_keyed(self) -> bool:
        """The others get curves only once they leave their defaults."""
        return bool(self.channels) and len(self.default) == 3 and self.name != "scale"

    def is_on(self, obj: Object) -> bool:
        return obj.get(self.prop) is not None

    def read(self, obj: Object) -> Numbers:
        held = obj.get(self.prop)
        if held is None:
            return self.default
        try:
            numbers = tuple(map(float, held)) if len(self.default) > 1 else (float(held),)
        except (TypeError, ValueError):
            numbers = ()
        if len(numbers) != len(self.default) or not all(map(math.isfinite, numbers)):
            raise Refusal(f'The property "{self.prop}" must hold {len(self.default)} number(s)')
        return numbers

    def write(self, obj: Object, numbers: Numbers) -> None:
        is_new = not self.is_on(obj)
        if len(numbers) == 1:
            obj[self.prop] = int(numbers[0]) if self.is_whole else float(numbers[0])
        elif is_new:
            obj[self.prop] = [float(number) for number in numbers]
        else:
            obj[self.prop][:] = numbers
        if is_new:
            self._describe(obj)

    def _describe(self, obj: Any) -> None:
        looks: dict[str, Any] = {"description": HINTS.get(self.name, "")}
        if self.channels:
            channel = self.channels[0]
            looks.update(min=channel.minimum, max=channel.maximum, precision=3)
            looks.update(step=100 if channel.unit == "degrees" else 1)
            if len(self.default) == 3:
                is_length = channel.unit == "length"
                looks.update(subtype="TRANSLATION" if is_length else "XYZ", default=self.default)
            else:
                looks.update(default=channel.default)
        elif self.name == "pin.weight":
            looks.update(min=0.0, max=1.0)
        obj.id_properties_ui(self.prop).update(**looks)
        obj.property_overridable_library_set(self.path, True)


def _prop_name(component: str, name: str) -> str:
    whole = f"{component}.{name}".encode()
    if len(whole) <= LONGEST_NAME:
        return whole.decode()
    tail = f"~{hashlib.sha256(component.encode()).hexdigest()[:6]}.{name}"
    return whole[: LONGEST_NAME - len(tail)].decode(errors="ignore") + tail


class Part:
    """One component's properties."""

    def __init__(
        self, component: flexor.Component, bones: list[str], present: Container[str]
    ) -> None:
        self.component = component
        self.name = component.name
        self.spaces = [*SPACES, *(f"bone:{bone}" for bone in bones)]
        # Bones that have been deleted. Keys may still name them.
        self.lost = {len(SPACES) + at: bone for at, bone in enumerate(bones) if bone not in present}
        self.fields: dict[str, Field] = {}
        names = {channel.name for channel in component.channels}
        grouped: dict[str, list[flexor.Channel]] = {}
        for channel in component.channels:
            stem = channel.name.rpartition(".")[0]
            grouped.setdefault(stem if f"{stem}.x" in names else channel.name, []).append(channel)
        for name, own in grouped.items():
            self._add(name, [channel.default for channel in own], own[0].role, own)
        self._add("space", [SPACES.index(component.default_space)], "space")
        self._add("pin.weight", [0], "pin")
        for name, default in zip(PIN_PLACE, [[0, 0, 0], [0, 0, 0, 1], [0], [0], [0]], strict=True):
            self._add(name, default, "pin")
        self.defaults: Values = {name: field.default for name, field in self.fields.items()}
        by_channel = {
            channel.name: (field, axis)
            for field in self.fields.values()
            for axis, channel in enumerate(field.channels)
        }
        # The field and the axis that hold each channel, in the component's order.
        self.channel_fields = [by_channel[channel.name] for channel in component.channels]

    def _add(
        self, name: str, default: Iterable[float], role: str, own: Iterable[flexor.Channel] = ()
    ) -> None:
        numbers = tuple(map(float, default))
        self.fields[name] = Field(name, _prop_name(self.name, name), numbers, role, tuple(own))

    def fields_of(self, roles: Container[str]) -> list[Field]:
        return [field for field in self.fields.values() if field.role in roles]

    def create(self, obj: Object) -> None:
        """Adds the missing properties, even a pin's: a library override cannot add any."""
        for field in self.fields.values():
            if not field.is_on(obj):
                field.write(obj, field.default)

    def read(self, obj: Object) -> Values:
        return {name: field.read(obj) for name, field in self.fields.items()}

    def write(self, obj: Object, values: Values) -> None:
        for name, numbers in values.items():
            if numbers != self.fields[name].read(obj):
                self.fields[name].write(obj, numbers)
        obj.update_tag()

    def space(self, values: Values) -> str:
        """A bone that has been deleted moves no more, just as the world."""
        return "world" if values["space"][0] in self.lost else self._space(values["space"], "space")

    def _space(self, number: Numbers, name: str) -> str:
        if not 0 <= number[0] < len(self.spaces):
            raise Refusal(f'"{self.fields[name].prop}" is {number[0]:g}, which is no space or bone')
        return self.spaces[int(number[0])]

    def load(self, channels: flexor.Channels, values: Values) -> None:
        """Gives fresh channels these values."""
        changed = {
            channel.name: number
            for name, field in self.fields.items()
            if field.channels and values[name] != field.default
            for channel, number in zip(field.channels, values[name], strict=True)
        }
        if changed:
            channels.set(self.name, changed, clamp=True)
        if values["space"] != self.defaults["space"]:
            channels.set_space(self.name, self.space(values))
        if values["pin.weight"][0] > 0:
            channels.set_hold(self.name, self.hold(values))

    def hold(self, values: Values) -> flexor.Hold:
        """What a pin's fields hold. On a bone that has been deleted it has no weight."""
        is_lost = values["pin.to"][0] in self.lost
        to = "world" if is_lost else self._space(values["pin.to"], "pin.to")
        position: Any = values["pin.position"]
        rotation: Any = values["pin.rotation"]
        return flexor.Hold(
            position=position,
            rotation=rotation,
            to=None if to in SPACES else to.removeprefix("bone:"),
            pivot=PIVOTS[int(values["pin.pivot"][0]) % len(PIVOTS)],
            turns=bool(values["pin.turns"][0]),
            weight=0.0 if is_lost else min(values["pin.weight"][0], 1.0),
        )

    def place_of(self, hold: flexor.Hold) -> Values:
        """The fields of `PIN_PLACE` that hold this."""
        to = self.spaces.index(f"bone:{hold.to}") if hold.to else 0
        place = [hold.position, hold.rotation, [to], [PIVOTS.index(hold.pivot)], [hold.turns]]
        return {name: tuple(map(float, own)) for name, own in zip(PIN_PLACE, place, strict=True)}

    def channel_values(self, numbers: Iterable[float]) -> Values:
        """The fields that hold these channels, which are in the component's order."""
        names = (channel.name for channel in self.component.channels)
        by_name = dict(zip(names, numbers, strict=True))

        def without_rounding(channel: flexor.Channel) -> float:
            number = by_name[channel.name]
            return channel.default if abs(number - channel.default) < ROUNDING else number

        fields = (field for field in self.fields.values() if field.channels)
        return {field.name: tuple(map(without_rounding, field.channels)) for field in fields}

    def unload(self, channels: flexor.Channels, before: Values, edit: flexor.Edit) -> Values:
        """The values that edited channels hold. With no pin, its place stays as it was before."""
        values = before | self.channel_values(channels.get(self.name).values())
        if edit.space or channels.space(self.name) != self.space(before):
            values["space"] = (self.spaces.index(channels.space(self.name)),)
        hold = channels.hold(self.name)
        values["pin.weight"] = (hold.weight if hold else 0.0,)
        return values | self.place_of(hold) if hold else values


def differs(one: Numbers, other: Numbers) -> bool:
    """Whether they differ by more than an edit's rounding."""
    return any(abs(a - b) > ROUNDING * max(1.0, abs(a)) for a, b in zip(one, other, strict=True))
