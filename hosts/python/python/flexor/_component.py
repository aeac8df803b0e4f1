"""What a rig says about its parts."""

from dataclasses import dataclass
from typing import Literal

from ._types import Mix, Side


@dataclass(frozen=True, kw_only=True)
class Channel:
    """One float that a component reads."""

    name: str
    """Such as `path`, `goal.x` or `elbow.rotate.z`."""
    default: float
    """Its value before any edit."""
    minimum: float
    """The least that it takes."""
    maximum: float
    """The most that it takes."""
    unit: Literal["degrees", "length", "factor"]
    """A length is in the scene's unit."""
    role: Literal["fk", "ik", "setting"]
    """The description of the pose that it belongs to. A layered limb keys `fk` apart."""
    is_pose: bool
    """False only for the settings that say how a limb travels, and that move nothing at a key."""


@dataclass(frozen=True, kw_only=True)
class Handle:
    """Something to drag."""

    name: str
    """Its name within the component, such as `wrist`."""
    path: str
    """What an edit calls it, such as `arm.L.wrist` or `hips`."""
    bone: int | None
    """The bone that it sits on. A pole, tip, target or root has none, nor has a limb's tip."""
    moves: bool
    """Whether it takes `move_to` and `move_by`."""
    rotates: bool
    """Whether it takes `rotate_to` and `rotate_by`."""
    scales: bool
    """Whether it takes `scale_by`."""


@dataclass(frozen=True, kw_only=True)
class Component:
    """A part of a rig that is keyed as one: an arm, a spine, the hips."""

    name: str
    """Such as `arm.L`."""
    kind: str
    """`limb`, `fold`, `chain`, `aim` or `bone`."""
    role: str
    """What it is, whatever its name: `root`, `hips`, `spine`, `neck`, `head`, `tail`, `arm`, `leg`,
    `wing`, `fin`, `clavicle`, `finger`, `toes` or `other`. More may come."""
    side: Side | None
    """The character's own side that it is on."""
    place: str | None
    """Which of several it is: `fore` or `hind` for an animal's leg, or a finger such as `thumb`."""
    bones: tuple[int, ...]
    """Its joints, from the body outward."""
    mix: Mix
    """How it combines FK and IK."""
    size: float
    """The length of a limb or chain at rest, or a size that suits a single bone."""
    has_foot: bool
    """Whether it has a sole that rolls, and can be pinned by heel, ball or toe."""
    default_space: str
    """What its end follows before any edit: `world` or `parent`."""
    other_side: str | None
    """The name of its mirror image, if the rig has one."""
    handles: tuple[Handle, ...]
    """What can be dragged."""
    end_handle: Handle
    """The one that spaces and pins hold."""
    channels: tuple[Channel, ...]
    """Every float that it reads, settings first."""

    def __repr__(self) -> str:
        return f"<flexor.Component {self.name!r}, a {self.kind}>"
