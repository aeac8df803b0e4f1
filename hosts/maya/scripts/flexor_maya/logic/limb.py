"""From the values of a node's attributes to its outputs, and to the values after an edit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import flexor

from . import attributes, matrices
from .joint import Placed
from .matrices import IDENTITY, Matrix, Vector, inverse, product, rigid, scaling, to_flexor
from .setup import POINT_FIELDS, Setup, meshes_from_text


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """A node's attributes. An array lacks its identity elements, which Maya does not save."""

    setup: str
    meshes: str
    rest: Mapping[int, Matrix]
    parent_rest: Matrix
    parent: Matrix
    parent_scale: Vector
    space: int
    space_rests: Mapping[int, Matrix]
    spaces: Mapping[int, Matrix]
    pose: Mapping[str, float]


class Rest:
    """A limb at rest, in Maya and as Flexor sees it: unscaled, with the body over the origin."""

    def __init__(self, setup: Setup, meshes: str, rest: Sequence[Matrix], parent: Matrix) -> None:
        for index, matrix in enumerate(rest):
            _check(f"restMatrix[{index}]", matrix)
        _check("parentRestMatrix", parent)
        self.setup, self.matrices, self.parent = setup, rest, parent
        self.from_middle = matrices.moved_to(IDENTITY, setup.middle)
        to_middle, count = inverse(self.from_middle), len(rest)
        bones = [product(rigid(matrix), to_middle) for matrix in (*rest, parent)]
        skeleton = flexor.Skeleton.from_matrices(
            [*(joint.name for joint in setup.joints), "parent", "space"],
            [count, *(joint.parent for joint in setup.joints[1:]), None, None],
            map(to_flexor, [*bones, IDENTITY]),
        )
        fields = {**setup.fields, "shapes": meshes_from_text(meshes)}
        for key in fields.keys() & POINT_FIELDS:
            fields[key] = [a - b for a, b in zip(fields[key], setup.middle, strict=True)]
        described = {"up": setup.up, "forward": setup.forward, "components": {setup.name: fields}}
        self.limb = flexor.Limb.from_rig(flexor.Rig(skeleton, described))
        self.roles = {
            attributes.NAME_OF[channel.name]: channel.role
            for channel in self.limb.component.channels
        }
        # From each joint to its bone. Going through Flexor's own rounding makes rest exact.
        self.binds = [
            product(matrix, inverse(product(bone, rigid(parent))))
            for matrix, bone in zip(rest, self.in_parent(skeleton.rest), strict=False)
        ]

    def in_parent(self, pose: flexor.Pose) -> list[Matrix]:
        """The driven bones in the limb's parent, so that distance from the origin costs nothing."""
        bones: list[Matrix] = []
        turns: list[Matrix] = []
        driven = self.setup.joints[: self.setup.driven]
        for joint, rows in zip(driven, pose.local_matrices(), strict=False):
            bone = matrices.from_flexor(rows)
            turn = matrices.rotation_of(bone)
            if joint.parent is not None:
                bone, turn = product(bone, bones[joint.parent]), product(turn, turns[joint.parent])
            bones.append(bone)
            turns.append(turn)

        def unsheared(bone: Matrix, turn: Matrix) -> Matrix:
            stretched = product(scaling(matrices.axis_lengths(bone)), turn)
            return matrices.moved_to(stretched, matrices.position(bone))

        # A joint that undoes its parent's scale has none of the shear that a thick parent gives.
        return [
            unsheared(bone, turn) if joint.compensates else bone
            for joint, bone, turn in zip(driven, bones, turns, strict=True)
        ]


_setup = lru_cache(maxsize=1024)(Setup.from_text)


@lru_cache(maxsize=1024)
def _rest(setup: str, meshes: str, rest: tuple[Matrix, ...], parent: Matrix) -> Rest:
    return Rest(_setup(setup), meshes, rest, parent)


def rest_of(inputs: Inputs) -> Rest:
    count = len(_setup(inputs.setup).joints)
    rest = tuple(inputs.rest.get(index, IDENTITY) for index in range(count))
    return _rest(inputs.setup, inputs.meshes, rest, inputs.parent_rest)


def resting(rest: Rest) -> list[Placed]:
    """Each driven joint at rest."""
    return _placed(rest.setup, rest.matrices, rest.parent, rest.setup.joints[0].inverse_scale)


class Instant:
    """A limb as its inputs have it. It raises `ValueError` for inputs that give no pose."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.rest = inputs, rest_of(inputs)
        self.limb = self.rest.limb
        self.channels = attributes.to_channels({n: inputs.pose[n] for n in self.rest.roles})
        _check("parentWorldMatrix", inputs.parent)
        _check("parentScale", scaling(inputs.parent_scale))
        first, at_rest = self.rest.setup.joints[0], self.rest.matrices[0]
        unposed = first.unposed(at_rest, inputs.parent_rest, inputs.parent, inputs.parent_scale)
        self.parent = product(rigid(inputs.parent_rest), inverse(at_rest), unposed)

    @cached_property
    def posed(self) -> flexor.Posed:
        space = self._space(self.inputs.space)
        return self.limb.evaluate(self.channels, parent=to_flexor(self.parent), space=space)

    def joints(self) -> list[Placed]:
        """Each driven joint."""
        bones = zip(self.rest.binds, self.rest.in_parent(self.posed.pose), strict=True)
        wanted = [product(bind, bone, self.parent) for bind, bone in bones]
        return _placed(self.rest.setup, wanted, self.inputs.parent, self.inputs.parent_scale)

    def edited(self, edit: flexor.Edit) -> tuple[dict[str, float], list[flexor.EditWarning]]:
        """The attributes that an edit changes, with their new values, and its warnings."""
        after, warnings = self.limb.apply(
            self.channels, edit, parent=to_flexor(self.parent), space=self._space(self.inputs.space)
        )
        return attributes.changes(self.channels, after), warnings

    def respaced(self, space: int) -> dict[str, float]:
        """The attributes to change so that the pose stays as it is in another space."""
        after = self.limb.respace(
            self.channels,
            parent=to_flexor(self.parent),
            space=self._space(self.inputs.space),
            new_space=self._space(space),
        )
        return attributes.changes(self.channels, after)

    def keyed_with(self, changed: Mapping[str, float] | None) -> list[str]:
        """What to key after a change: the whole pose, or of a layered limb the side it touched."""
        roles = self.rest.roles
        if changed is None or self.limb.component.mix == "synced":
            return ["space", *roles]
        sides = {roles.get(name) == "fk" for name in changed}
        return [name for name in ("space", *roles) if (roles.get(name) == "fk") in sides]

    def path_of(self, handle: str) -> str:
        """Flexor's name for a handle, such as `arm.L.wrist` for `wrist`. Empty is the end."""
        if not handle:
            return self.limb.component.end_handle.path
        handles = self.limb.component.handles
        for known in handles:
            if known.name == handle.lower():
                return known.path
        names = ", ".join(known.name for known in handles)
        raise ValueError(f"{self.rest.setup.name} has no handle {handle!r}; it has {names}")

    def _space(self, index: int) -> list[Vector] | None:
        """Flexor's space is the identity at rest, so this is all that it has done since."""
        if index == attributes.PARENT:
            return None
        at_rest = self.inputs.space_rests.get(index, IDENTITY)
        now = self.inputs.spaces.get(index, IDENTITY)
        _check(f"spaceRestMatrix[{index}]", at_rest)
        _check(f"spaceMatrix[{index}]", now)
        return to_flexor(product(self.rest.from_middle, inverse(at_rest), now))


def _placed(
    setup: Setup, wanted: Sequence[Matrix], parent: Matrix, parent_scale: Vector
) -> list[Placed]:
    placed = [setup.joints[0].place(wanted[0], parent, parent_scale)]
    for joint, matrix in zip(setup.joints[1 : setup.driven], wanted[1:], strict=False):
        above = placed[joint.parent or 0]
        placed.append(joint.place(matrix, above.world, above.scale))
    return placed


def _check(attribute: str, matrix: Matrix) -> None:
    if not matrices.is_invertible(matrix):
        raise ValueError(f"`{attribute}` is scaled to nothing, or is not finite")
