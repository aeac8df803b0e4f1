"""Between Blender's pose bones and transforms that are relative to a parent."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from bpy.types import Bone, Object, PoseBone
from mathutils import Euler, Matrix, Quaternion

from .errors import Refusal

# A pose bone's transform properties, with what they hold at rest.
AT_REST: dict[str, tuple[float, ...]] = {
    "location": (0.0, 0.0, 0.0),
    "rotation_quaternion": (1.0, 0.0, 0.0, 0.0),
    "rotation_euler": (0.0, 0.0, 0.0),
    "rotation_axis_angle": (0.0, 0.0, 1.0, 0.0),
    "scale": (1.0, 1.0, 1.0),
}
Fields = dict[str, list[float]]


def bones_of(obj: Object) -> Any:
    """The armature's bones. Parents come before their children."""
    armature: Any = obj.data
    return armature.bones


def rest_of(obj: Object) -> Any:
    """A row for each bone: its rest matrix column by column, then its parent's index."""
    bones = bones_of(obj)
    matrices = np.empty(16 * len(bones), np.float32)
    bones.foreach_get("matrix_local", matrices)
    return np.column_stack([matrices.reshape(-1, 16), parents_of(obj)])


def has_rest(obj: Object, rows: list[list[float]]) -> bool:
    """Whether the bones are these, apart from the rounding that each visit to Edit Mode adds."""
    now, then = rest_of(obj), np.array(rows)
    return now.shape == then.shape and bool((np.abs(now - then) <= rest_tolerance(then)).all())


def rest_tolerance(rows: Any) -> Any:
    tolerance = np.full(17, 1e-3)
    tolerance[12:15] = 1e-4 * np.abs(rows[:, 12:15]).max()
    return tolerance


def parents_of(obj: Object) -> list[int]:
    bones = bones_of(obj)
    index = {name: at for at, name in enumerate(bones.keys())}
    return [index[bone.parent.name] if bone.parent else -1 for bone in bones]


def check_scale(obj: Object) -> None:
    """Refuses an object under which circles are not circles, or left is right."""
    axes = np.array(obj.matrix_world.to_3x3(), np.float64)
    stretches = np.linalg.svd(axes, compute_uv=False)
    if np.linalg.det(axes) <= 0 or stretches[0] > 1.001 * stretches[2]:
        raise Refusal(
            f'"{obj.name}" has an uneven, zero or negative scale. Use Object > Apply > Scale'
        )


def rig_frame(obj: Object) -> Matrix:
    """From the armature's space to one with the world's axes and unit."""
    check_scale(obj)
    _, rotation, scale = obj.matrix_world.decompose()
    return rotation.to_matrix() * scale.x


def rotation_field(bone: PoseBone | Object) -> str:
    modes = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return modes.get(bone.rotation_mode, "rotation_euler")


def fields_of(bone: PoseBone | Object) -> Fields:
    return {name: list(getattr(bone, name)) for name in ("location", rotation_field(bone), "scale")}


def basis_of(bone: PoseBone, fields: Fields) -> Matrix:
    """The bone's `matrix_basis` if its properties held these values, and the others their rest."""
    name = rotation_field(bone)
    turn = fields.get(name, AT_REST[name])
    if name == "rotation_euler":
        order: Any = bone.rotation_mode
        rotation = Euler(turn, order).to_quaternion()
    elif name == "rotation_axis_angle":
        rotation = Quaternion(turn[1:], turn[0])
    else:
        rotation = Quaternion(turn).normalized()
    location = None if bone.bone.use_connect else fields.get("location")
    return Matrix.LocRotScale(location, rotation, fields.get("scale"))


def fields_for(bone: PoseBone, basis: Matrix) -> Fields:
    location, rotation, scale = basis.decompose()
    name = rotation_field(bone)
    if name == "rotation_euler":
        order: Any = bone.rotation_mode
        turn = list(rotation.to_euler(order)[:])
    elif name == "rotation_axis_angle":
        axis, angle = rotation.to_axis_angle()
        turn = [angle, *axis[:]]
    else:
        turn = list(rotation[:])
    return {"location": list(location[:]), name: turn, "scale": list(scale[:])}


def set_fields(bone: PoseBone | Object, fields: Fields) -> None:
    """Writes only what differs, since any write makes Blender deform the skin again."""
    for name, values in fields.items():
        if list(getattr(bone, name)) != values:
            setattr(bone, name, values)


def _inherits_plainly(bone: Bone) -> bool:
    return bone.use_inherit_rotation and bone.inherit_scale == "FULL" and bone.use_local_location


def _converted(bone: Bone, matrix: Matrix, parent: Matrix, invert: bool) -> Matrix:
    parent_rest = bone.parent.matrix_local if bone.parent else Matrix.Identity(4)
    return bone.convert_local_to_pose(
        matrix,
        bone.matrix_local,
        parent_matrix=parent,
        parent_matrix_local=parent_rest,
        invert=invert,
    )


class Hierarchy:
    """An armature at rest, with its top bones in the rig's space. It keeps no Blender data."""

    def __init__(self, obj: Object, to_rig: Matrix) -> None:
        self.to_rig = to_rig.to_4x4()
        self.parents = parents_of(obj)
        matrices = [np.array(bone.matrix_local, np.float64) for bone in bones_of(obj)]
        above = [
            np.linalg.inv(matrices[parent]) if parent >= 0 else np.array(self.to_rig)
            for parent in self.parents
        ]
        self.rests = [Matrix((up @ own).tolist()) for up, own in zip(above, matrices, strict=True)]
        self._from_rests = [rest.inverted() for rest in self.rests]

    def is_below(self, bone: int, top: int) -> bool:
        """Whether it is that bone, or hangs from it."""
        while bone not in (top, -1):
            bone = self.parents[bone]
        return bone == top

    def locals_of(self, bones: Sequence[Bone], bases: list[Matrix]) -> list[Matrix]:
        """Each bone relative to its parent, whatever it inherits."""
        posed = self._poser(bones, bases)
        result = []
        for index, (bone, parent) in enumerate(zip(bones, self.parents, strict=True)):
            if _inherits_plainly(bone):
                result.append(self.rests[index] @ bases[index])
            else:
                above = posed(parent).inverted_safe() if parent >= 0 else self.to_rig
                result.append(above @ posed(index))
        return result

    def bases_of(
        self, bones: Sequence[Bone], bases: list[Matrix], wanted: dict[int, Matrix]
    ) -> list[Matrix]:
        """`bases`, changed so that the wanted bones have those transforms relative to a parent."""
        bases = list(bases)
        posed = self._poser(bones, bases)
        for index, local in sorted(wanted.items()):
            bone, parent = bones[index], self.parents[index]
            if _inherits_plainly(bone):
                bases[index] = self._from_rests[index] @ local
            else:
                above = posed(parent) if parent >= 0 else self.to_rig.inverted()
                bases[index] = _converted(bone, above @ local, posed(parent), invert=True)
        return bases

    def _poser(self, bones: Sequence[Bone], bases: list[Matrix]) -> Callable[[int], Matrix]:
        """Gives a bone's matrix in the armature's space, working out only those asked for."""

        @cache
        def posed(index: int) -> Matrix:
            if index < 0:
                return Matrix.Identity(4)
            return _converted(bones[index], bases[index], posed(self.parents[index]), invert=False)

        return posed
