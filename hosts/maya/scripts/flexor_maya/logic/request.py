"""Between the flags of `flexorEdit`, which are in the scene's working units, and edits."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import flexor

from . import attributes
from .limb import Instant


@dataclass(frozen=True)
class Units:
    """The size of the scene's working units."""

    centimetres: float
    radians: float


def edit_for(
    instant: Instant, handle: str, flag: str, arguments: Sequence[Any], units: Units
) -> flexor.Edit:
    """`handle` is empty for the limb's end."""
    component, on = instant.limb.component, instant.path_of(handle)
    match flag, arguments:
        case "moveTo", point:
            return flexor.Edit(on, move_to=[units.centimetres * number for number in point])
        case "moveBy", offset:
            return flexor.Edit(on, move_by=[units.centimetres * number for number in offset])
        case "rotateBy", [*axis, angle]:
            return flexor.Edit(on, rotate_by=(axis, math.degrees(angle * units.radians)))
        case "scaleBy", factors:
            return flexor.Edit(on, scale_by=factors)
        case "setValue", [name, value]:
            if name not in instant.rest.roles:
                known = ", ".join(instant.rest.roles)
                raise ValueError(f"{component.name} has no attribute {name!r}; it has {known}")
            unit = attributes.BY_NAME[name].unit
            size = {"angle": units.radians, "distance": units.centimetres, "factor": 1.0}[unit]
            return flexor.Edit(component.name, set=attributes.to_channels({name: value * size}))
        case "reset", _:
            return flexor.Edit(component.name, reset=True)
        case "keyPose", _:
            return flexor.Edit(component.name, key=True)
    raise ValueError(f"-{flag} is no edit")


def flags_for(drag: flexor.Edit, units: Units) -> Mapping[str, Any]:
    """The flags that repeat a drag."""
    flags: dict[str, Any] = {"handle": handle_name(drag.on)}
    if drag.move_by is not None:
        flags["moveBy"] = tuple(number / units.centimetres for number in drag.move_by)
    elif drag.rotate_by is not None:
        axis, degrees = drag.rotate_by
        flags["rotateBy"] = (*axis, math.radians(degrees) / units.radians)
    else:
        flags["scaleBy"] = drag.scale_by
    return flags


def in_words(warning: flexor.EditWarning, units: Units) -> str:
    """Flexor's own message would name a frame, and give a distance in centimetres."""
    if warning.kind == "out-of-reach" and warning.amount is not None:
        return f"{warning.on} falls short by {warning.amount / units.centimetres:.4g}"
    return re.sub(r" at frame \d+", "", warning.message)


def handle_name(path: str) -> str:
    return path.rpartition(".")[2]


def space_index(name: str) -> int:
    if name not in attributes.SPACES:
        first, second, third, *_, last = attributes.SPACES
        raise ValueError(f"{name!r} is no space; use {first}, {second}, or {third} to {last}")
    return attributes.SPACES.index(name)
