"""What a .blend file keeps of a rig, apart from its channels and their keys."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from .errors import Refusal

# It also covers the names and meanings of the channel properties.
VERSION = 1


@dataclass(frozen=True)
class Stored:
    """All that the rig is built from, given the armature's rest pose."""

    # The whole rig, as a rig file. A release that would find another rig still plays the same.
    description: str
    # Bone names as the description has them. Keys number bones by this list, so it only grows.
    bones: list[str]
    # Those names in the armature's own order, by which a renamed bone is known.
    order: list[str]
    # Rows of the rotation and scale from the armature's space to the rig's, where Z is up.
    to_rig: list[list[float]]
    # The bones as they were, which tells whether they have been edited since.
    rest: list[list[float]]
    # What the bones' own unkeyed properties held, by bone and property, where that was not rest.
    stance: dict[str, dict[str, list[float]]]
    # The points and triangles of control shapes, by handle. They outlive finding the rig again.
    shapes: dict[str, dict[str, Any]]

    def to_text(self) -> str:
        return json.dumps({"version": VERSION, **asdict(self)}, separators=(",", ":"))

    @staticmethod
    def from_text(text: str) -> "Stored":
        try:
            fields = json.loads(text)
            version = fields.pop("version")
            if version > VERSION:
                raise Refusal(
                    f"This rig has format version {version}, but this Flexor reads only up to "
                    f"{VERSION}. Install a newer Flexor"
                )
            return Stored(**fields)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise Refusal(f"The saved rig is damaged ({error}). Remove it and rig again") from error
