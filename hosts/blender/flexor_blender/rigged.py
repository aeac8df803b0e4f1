"""A rigged armature at one instant. Nothing here changes a channel."""

from collections.abc import Iterable
from typing import Any

import flexor
from bpy.types import FCurve, Object
from flexor._keying import Sample
from mathutils import Matrix

from . import base, curves
from .bones import basis_of, bones_of, fields_for, fields_of, set_fields
from .built import built_for
from .channels import Part, Values
from .errors import Refusal

# Every component's values, by its name.
State = dict[str, Values]


def settings_of(obj: Object) -> Any:
    return obj.flexor  # type: ignore[attr-defined]


def is_rigged(obj: Object | None) -> bool:
    return obj is not None and obj.type == "ARMATURE" and bool(settings_of(obj).stored)


def is_live(obj: Object | None) -> bool:
    return obj is not None and is_rigged(obj) and settings_of(obj).enabled


def base_curves(obj: Object) -> Iterable[FCurve]:
    settings = settings_of(obj)
    action = settings.base_action
    return curves.bone_curves(action, settings.base_slot) if action else ()


class Rigged:
    """Made afresh for each use, since undo invalidates Blender's objects."""

    def __init__(self, obj: Object) -> None:
        self.obj = obj
        self.settings = settings_of(obj)
        self.built = built_for(obj, self.settings.stored)
        self.parts = self.built.parts
        self.bones = list(bones_of(obj))
        by_name = dict(obj.pose.bones.items())
        self.pose_bones = [by_name[bone.name] for bone in self.bones]
        playing = [curve for curve in curves.playing(obj) if not curves.is_muted(curve)]
        self.animated_paths = {curve.data_path for curve in playing}
        # Blender's own curves and drivers on bones.
        paths = self.animated_paths & self.built.paths.keys()
        self.keyed_bones = {self.built.paths[path][0] for path in paths}
        self.base_bones = {at for at, _, _ in base.on_bones(base_curves(obj), self.built.paths)}
        # The bones that the add-on writes. The rest are the animator's to pose and key.
        self.owned_bones = self.base_bones - self.keyed_bones | self.built.moved_bones

    @property
    def selected(self) -> Part | None:
        """The component of the selected handle."""
        return self.built.part_of_handle.get(self.settings.handle)

    @property
    def to_world(self) -> Matrix:
        """From the rig's space."""
        return self.obj.matrix_world @ self.built.hierarchy.to_rig.inverted()

    def check_free(self) -> None:
        """Refuses bones that Blender and the rig would both move."""
        if taken := self.keyed_bones & self.built.moved_bones:
            name = self.bones[min(taken)].name
            raise Refusal(f'The rig rests, since an action, NLA strip or driver moves "{name}"')

    def state(self, source: Object | None = None) -> State:
        """What the object's properties hold, or those of an evaluated copy of it."""
        return {name: self.read(part, source) for name, part in self.parts.items()}

    def read(self, part: Part, source: Object | None = None) -> Values:
        """A pin goes with its curve, and does not linger when that is deleted, muted or swapped."""
        values = part.read(source or self.obj)
        if values["pin.weight"][0] and part.fields["pin.weight"].path not in self.animated_paths:
            values["pin.weight"] = (0.0,)
        return values

    def channels(self, state: State) -> flexor.Channels:
        channels = flexor.Channels(self.built.rig)
        for name, values in state.items():
            self.parts[name].load(channels, values)
        return channels

    def bases(self, frame: float, source: Object | None = None) -> list[Matrix]:
        """Each bone's `matrix_basis` in the base pose."""
        stance = self.built.stance
        sampled = base.sample(base_curves(self.obj), self.built.paths, frame, stance)
        shown = dict((source or self.obj).pose.bones.items())
        bases = []
        for index, bone in enumerate(self.pose_bones):
            if index in self.owned_bones:
                fields = sampled.get(index) or stance.get(index, {})
            else:
                fields = fields_of(shown[bone.name])
            bases.append(basis_of(bone, fields))
        return bases

    def base_pose(self, frame: float) -> flexor.Pose:
        return self._pose_of(self.bases(frame))

    def sample(self, state: State, frame: float) -> Sample:
        """These values as channels, with the base pose at a frame."""
        return Sample(self.base_pose(frame), self.channels(state))

    def _pose_of(self, bases: list[Matrix]) -> flexor.Pose:
        matrices: Any = self.built.hierarchy.locals_of(self.bones, bases)
        return self.built.rig.skeleton.pose_from_matrices(matrices, space="local")

    def posed(self, frame: float) -> flexor.Posed:
        self.check_free()
        return self.channels(self.state()).evaluate(self.base_pose(frame))

    def pose(self, frame: float, source: Object, state: State | None = None) -> None:
        """Writes the bones from these channels, or those of an evaluated copy of the object."""
        self.check_free()
        bases = self.bases(frame, source)
        posed = self.channels(state or self.state(source)).evaluate(self._pose_of(bases))
        matrices = posed.pose.local_matrices()
        wanted = {index: Matrix(matrices[index]) for index in self.owned_bones}
        bases = self.built.hierarchy.bases_of(self.bones, bases, wanted)
        for index in wanted:
            set_fields(self.pose_bones[index], fields_for(self.pose_bones[index], bases[index]))

    def release_bones(self, bones: Iterable[int]) -> None:
        """Puts bones back as they stood before the rig had them."""
        for index in bones:
            bone = self.pose_bones[index]
            set_fields(bone, fields_for(bone, basis_of(bone, self.built.stance.get(index, {}))))

    def connected_bones(self) -> list[str]:
        """Bones whose location Blender ignores, though the rig may need to move them."""
        moved = (self.bones[index] for index in sorted(self.built.moved_bones))
        return [bone.name for bone in moved if bone.use_connect]

    def constrained_bones(self) -> list[str]:
        moved = (self.pose_bones[index] for index in sorted(self.built.moved_bones))
        return [bone.name for bone in moved if any(own.enabled for own in bone.constraints)]
