"""What a limb's node stores as text: its `setup` and its `controlMeshes`."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

from .joint import Joint
from .matrices import ROTATE_ORDERS, Vector, is_invertible

VERSION = 1
# The fields of a component that are points in the scene.
POINT_FIELDS = ("heel", "toe", "tip")


@dataclass(frozen=True, kw_only=True)
class Setup:
    """All that is settled when a limb is built. Scenes store these fields by name."""

    name: str
    fields: dict[str, Any]
    """The component, with the keys of a rig file."""
    up: Vector
    forward: Vector
    middle: Vector
    """A point on the floor under the body, which tells a limb's outer side from its inner."""
    joints: tuple[Joint, ...]
    """Parents first. The first is the only one with no parent here."""
    driven: int
    """How many of the joints it moves. The rest only give the size of a foot."""

    def to_text(self) -> str:
        return json.dumps({"version": VERSION, **asdict(self)}, allow_nan=False)

    @staticmethod
    def from_text(text: str) -> "Setup":
        stored = _stored("setup", text)
        try:
            joints = tuple(Joint(**_with_tuples(joint)) for joint in stored["joints"])
            setup = Setup(**{**_with_tuples(stored), "joints": joints})
            is_sound = setup._is_sound()
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"`setup` is damaged: {error}") from None
        if not is_sound:
            raise ValueError("`setup` is damaged: a value is out of range")
        return setup

    def _is_sound(self) -> bool:
        vectors = [self.up, self.forward, self.middle]
        for index, joint in enumerate(self.joints):
            scales = [joint.scale, joint.inverse_scale]
            vectors += [joint.rotate, joint.rotate_axis, joint.joint_orient, *scales]
            if (
                joint.parent not in (range(index) or [None])
                or joint.rotate_order not in range(len(ROTATE_ORDERS))
                or not all(number for scale in scales for number in scale)
                or len(joint.offset) != 16
                or not is_invertible(joint.offset)
            ):
                return False
        is_finite = all(len(one) == 3 and all(map(math.isfinite, one)) for one in vectors)
        return is_finite and isinstance(self.fields, dict) and 0 < self.driven <= len(self.joints)


def meshes_to_text(meshes: dict[str, Any]) -> str:
    """Takes the `shapes` of a rig file."""
    return json.dumps({"version": VERSION, "shapes": meshes}, allow_nan=False)


def meshes_from_text(text: str) -> dict[str, Any]:
    meshes = _stored("controlMeshes", text).get("shapes") if text else {}
    if not isinstance(meshes, dict):
        raise ValueError("`controlMeshes` is damaged: it has no shapes")
    return meshes


def _stored(attribute: str, text: str) -> dict[str, Any]:
    if not text:
        raise ValueError(f"`{attribute}` is empty; make limbs with flexorBuild")
    try:
        stored = dict(json.loads(text))
        version = int(stored.pop("version"))
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"`{attribute}` is damaged: {error}") from None
    if version > VERSION:
        raise ValueError(
            f"`{attribute}` has format version {version}, but this plug-in reads up to {VERSION}; "
            "install a newer Flexor"
        )
    return stored


def _with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()
    }
