"""From a skeleton and a selection to the limbs to build."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import flexor

from . import matrices
from .attributes import MOST_JOINTS
from .joint import Joint
from .matrices import Matrix, Vector
from .setup import POINT_FIELDS, Setup

# The fields of a rig file that need nothing outside the limb.
OWN_FIELDS = ("kind", "bones", "mix", "twist_bones", "blade", "ball", "bends_toward", *POINT_FIELDS)
# Those that say which part of the body it is.
PART_FIELDS = ("role", "side", "place")


@dataclass(frozen=True)
class Plan:
    setup: Setup
    joints: list[int]
    """Where the setup's joints are in the skeleton."""
    world: int | None
    """The joint that carries the whole character. `None` is what the skeleton hangs from."""


class Planner:
    """A whole skeleton, parents first, with each joint's world matrix and the rig found for it."""

    def __init__(
        self, joints: Sequence[Joint], worlds: Sequence[Matrix], up: Vector, rig_file: str = ""
    ) -> None:
        self.joints = joints
        self.worlds = worlds
        self.warnings: list[str] = []
        self.skeleton = flexor.Skeleton.from_matrices(
            [joint.name for joint in joints],
            [joint.parent for joint in joints],
            [matrices.to_flexor(matrices.rigid(world)) for world in worlds],
        )
        found = flexor.Rig.find(self.skeleton, up=up)
        self.rig = _corrected(found, rig_file) if rig_file else found
        self.fields: dict[str, dict[str, Any]] = self.rig.description["components"]
        self.limbs = [one for one in self.rig.components if one.kind in ("limb", "fold")]

    def plans(self, selected: Sequence[int], name: str = "", mix: str = "") -> list[Plan]:
        """With one joint, every limb found from there down. With more, a limb of just those."""
        if len(selected) == 1:
            limbs = self._found_under(selected[0])
        else:
            limbs = [self._through(sorted(selected))]
        if name and len(limbs) > 1:
            raise ValueError(f"-name is for one limb, but {len(limbs)} were found")
        mixed = {"mix": mix} if mix else {}
        if name:
            limbs = [(name, self._renamed(name, limbs[0][1]))]
        return [self._plan(limb, fields | mixed) for limb, fields in limbs]

    def _renamed(self, name: str, fields: dict[str, Any]) -> dict[str, Any]:
        """A limb stays the part that it was found to be, but for what its new name says."""
        bare = {key: fields[key] for key in fields.keys() & {"kind", "bones", "tip"}}
        described = {"up": self.rig.up, "forward": self.rig.forward, "components": {name: bare}}
        named = flexor.Rig(self.skeleton, described).components[0]
        renamed = fields | {"side": named.side or fields.get("side")}
        return renamed if named.role == "other" else renamed | _part_of(named, renamed["side"])

    def _found_under(self, top: int) -> list[tuple[str, dict[str, Any]]]:
        limbs = []
        for limb in (limb for limb in self.limbs if top in self._line_to(limb.bones[0])):
            if fault := self._fault(limb.bones, has_tip=_has_tip(limb)):
                self.warnings.append(f"{limb.name} is left out: {fault}")
            else:
                limbs.append((limb.name, self._found_fields(limb)))
        if not limbs:
            nothing = f"no limb was found under {self.joints[top].name}"
            advice = "select the joints of one, or give a rig file"
            raise ValueError("; ".join([nothing, *self.warnings, advice]))
        return limbs

    def _through(self, bones: list[int]) -> tuple[str, dict[str, Any]]:
        is_found_with_tip = any(list(one.bones) == bones and _has_tip(one) for one in self.limbs)
        if fault := self._fault(bones, has_tip=is_found_with_tip):
            raise ValueError(fault)
        names = [self.skeleton.names[bone] for bone in bones]
        plain = {"kind": "limb" if len(bones) == 3 else "fold", "bones": names}
        for limb in self.limbs:
            if list(limb.bones) == bones:
                return limb.name, self._found_fields(limb)
            if set(limb.bones) & set(bones):
                return limb.name, plain | _part_of(limb, limb.side)
        return names[0], plain

    def _found_fields(self, limb: flexor.Component) -> dict[str, Any]:
        """A tip is written out, since the joints that it was measured from may be left behind."""
        fields = self.fields[limb.name] | _part_of(limb, limb.side)
        if _has_tip(limb):
            end = flexor.Channels(self.rig).evaluate().handle(limb.end_handle.path)
            fields["tip"] = [float(number) for number in end.position]
        return fields

    def _fault(self, bones: Sequence[int], *, has_tip: bool) -> str | None:
        if has_tip and len(bones) >= MOST_JOINTS:
            return f"a limb takes up to {MOST_JOINTS - 1} segments, not {len(bones)}"
        if not has_tip and not 3 <= len(bones) <= MOST_JOINTS:
            return f"a limb takes 3 to {MOST_JOINTS} joints, not {len(bones)}"
        for above, bone in pairwise(bones):
            if above not in self._line_to(bone):
                return f"{self.joints[bone].name} is not below {self.joints[above].name}"
        return None

    def _line_to(self, bone: int) -> list[int]:
        """From the top joint down to this one."""
        line = [bone]
        while (parent := self.joints[line[-1]].parent) is not None:
            line.append(parent)
        return line[::-1]

    def _plan(self, name: str, found: dict[str, Any]) -> Plan:
        for key in ("followers", "carried_by"):
            if found.get(key):
                self.warnings.append(f"{name} goes without its `{key}`: {found[key]}")
        fields = {key: found[key] for key in (*OWN_FIELDS, *PART_FIELDS) if found.get(key)}
        index = self.skeleton.index
        top = index(fields.get("blade", fields["bones"][0]))
        end = index(fields["bones"][-1])
        if "ball" in fields and end not in self._line_to(index(fields["ball"])):
            del fields["ball"]
        tips = [end, *map(index, fields.get("twist_bones", []))]
        tips += [index(fields["ball"])] if "ball" in fields else []
        driven = {bone for tip in tips for bone in self._line_to(tip) if bone >= top}

        described = {"up": self.rig.up, "forward": self.rig.forward, "components": {name: fields}}
        has_foot = flexor.Rig(self.skeleton, described).components[0].has_foot
        foot = {bone for bone in range(len(self.joints)) if has_foot and end in self._line_to(bone)}
        order = sorted(driven) + sorted(foot - driven)

        # Numbered, so that no two have the same name, and none is Flexor's `parent` or `space`.
        own = {bone: f"{self.joints[bone].name}[{at}]" for at, bone in enumerate(order)}
        for key in fields.keys() & {"bones", "twist_bones"}:
            fields[key] = [own[index(bone)] for bone in fields[key]]
        for key in fields.keys() & {"blade", "ball"}:
            fields[key] = own[index(fields[key])]
        places: dict[int | None, int] = {bone: at for at, bone in enumerate(order)}
        joints = tuple(
            replace(self.joints[bone], name=own[bone], parent=places.get(self.joints[bone].parent))
            for bone in order
        )
        setup = Setup(
            name=name,
            fields=fields,
            up=self.rig.up,
            forward=self.rig.forward,
            middle=self._middle(),
            joints=joints,
            driven=len(driven),
        )
        return Plan(setup, order, self._world(driven))

    def _bone_of(self, role: str) -> int | None:
        """The first bone of the component that has this role."""
        names = (component.name for component in self.rig.components if component.role == role)
        bones = self.fields.get(next(names, ""), {}).get("bones")
        return self.skeleton.index(bones[0]) if bones else None

    def _middle(self) -> Vector:
        hips = matrices.position(self.worlds[self._bone_of("hips") or 0])
        height = matrices.dot(hips, self.rig.up)
        return tuple(at - height * up for at, up in zip(hips, self.rig.up, strict=True))

    def _world(self, driven: set[int]) -> int | None:
        root = self._bone_of("root")
        hips = self._bone_of("hips")
        return None if hips in (None, root) or root in driven else root


def _has_tip(limb: flexor.Component) -> bool:
    """Whether it ends at a point, and not in a hand or a foot."""
    return limb.end_handle.bone is None


def _part_of(limb: flexor.Component, side: str | None) -> dict[str, Any]:
    return {"role": limb.role, "side": side, "place": limb.place}


def _corrected(found: flexor.Rig, path: str) -> flexor.Rig:
    try:
        rig = found.corrected(Path(path).read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if rig.description.get("rest"):
        raise ValueError(f"{path} changes the rest pose; move Maya's joints instead")
    return rig
