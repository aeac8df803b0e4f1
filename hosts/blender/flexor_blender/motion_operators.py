# mypy: disable-error-code="valid-type"
"""Operators that give the rig a motion: Fit Clip and Lock Feet."""

from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event

from . import fitting
from .command import Command
from .errors import Refusal


def _other_armatures(context: Context) -> list[str]:
    """The selected ones if there are any, and else the scene's."""
    others = [
        own for own in context.scene.objects if own.type == "ARMATURE" and own != context.object
    ]
    return [own.name for own in [own for own in others if own.select_get()] or others]


class FLEXOR_OT_fit_clip(Command):
    """Fit another armature's motion to this one, as its base. Select both, this one last"""

    bl_idname = "flexor.fit_clip"
    bl_label = "Fit Clip from Armature"
    source: StringProperty(
        name="Armature",
        description="The default is the other selected armature, or else the scene's only other",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> Any:
        if self.source or len(_other_armatures(context)) < 2:
            return self.execute(context)
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Context) -> None:
        self.layout.prop_search(self, "source", context.scene, "objects")

    def run(self, context: Context) -> list[str]:
        names = [self.source] if self.source else _other_armatures(context)
        if len(names) != 1:
            raise Refusal("Select the armature that has the motion, and then this one")
        other: Any = context.scene.objects.get(names[0])
        if not other or other.type != "ARMATURE" or other == context.object:
            raise Refusal(f'The scene has no other armature "{names[0]}"')
        return fitting.fit_from_armature(context, context.object, other)


class FLEXOR_OT_fit_clip_file(Command):
    """Fit a clip of a glTF, VRM, FBX or BVH file to this armature, as its base"""

    bl_idname = "flexor.fit_clip_file"
    bl_label = "Fit Clip from File"
    filepath: StringProperty(name="File", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.glb;*.gltf;*.vrm;*.vrma;*.fbx;*.bvh", options={"HIDDEN"})
    clip: StringProperty(
        name="Clip", description="The default is the first that moves", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Context, event: Event) -> Any:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> list[str]:
        path = bpy.path.abspath(self.filepath)
        return fitting.fit_from_file(context, context.object, path, self.clip)


class FLEXOR_OT_lock_feet(Command):
    """Hold each foot still while it is on the ground. The result, keys and all, is the new base"""

    bl_idname = "flexor.lock_feet"
    bl_label = "Lock Feet"

    def run(self, context: Context) -> list[str]:
        return fitting.lock_feet(context, context.object)


CLASSES = (FLEXOR_OT_fit_clip, FLEXOR_OT_fit_clip_file, FLEXOR_OT_lock_feet)
