# mypy: disable-error-code="valid-type"
"""Operators that make, change, bake and remove a rig."""

from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from . import bake, rigging
from .command import Command, target
from .errors import Refusal
from .rigged import Rigged, is_live, is_rigged, settings_of

SHAPE_TYPES = ("MESH", "CURVE", "SURFACE", "FONT")


class FLEXOR_OT_rig(Command):
    """Find the limbs of a biped or a quadruped and give them handles. Keys are kept"""

    bl_idname = "flexor.rig"
    bl_label = "Rig Armature"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and context.object.type == "ARMATURE"

    def run(self, context: Context) -> list[str]:
        obj = context.object
        if obj.mode == "EDIT":
            bpy.ops.object.mode_set(mode="OBJECT")
        context.view_layer.update()
        notes = rigging.rig(context, obj)
        if obj.visible_get():
            bpy.ops.object.mode_set(mode="POSE")
        return [*notes, f"Rigged {len(Rigged(obj).parts)} components"]


class FLEXOR_OT_remove(Command):
    """Take the rig and its properties from the armature. Its action stays in the file"""

    bl_idname = "flexor.remove"
    bl_label = "Remove Rig"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return is_rigged(context.object) and context.object.mode != "EDIT"

    def run(self, context: Context) -> None:
        rigging.remove(context.object)


class FLEXOR_OT_use_as_base(Command):
    """Pose on top of the armature's action, with keys in a new one"""

    bl_idname = "flexor.use_as_base"
    bl_label = "Use Action as Base"

    def run(self, context: Context) -> list[str]:
        return rigging.use_as_base(context.object)


class FLEXOR_OT_delete_bone_keys(Command):
    """Delete the action's curves on the rig's bones, so that the rig moves them again"""

    bl_idname = "flexor.delete_bone_keys"
    bl_label = "Delete Bone Keys"

    def run(self, context: Context) -> list[str]:
        return rigging.delete_bone_keys(context.object)


class FLEXOR_OT_lock_interface(Command):
    """Keep the viewport still during a render, as Blender requires of whatever moves bones"""

    bl_idname = "flexor.lock_interface"
    bl_label = "Lock Interface"

    def run(self, context: Context) -> None:
        context.scene.render.use_lock_interface = True


class FLEXOR_OT_disconnect(Command):
    """Disconnect the rig's bones, so that they can move and stretch. The rest pose stays"""

    bl_idname = "flexor.disconnect"
    bl_label = "Disconnect Bones"

    def run(self, context: Context) -> list[str]:
        return rigging.disconnect(context, context.object)


class FLEXOR_OT_shape(Command):
    """Give the selected handle the shape of an object, as and where that now stands"""

    bl_idname = "flexor.shape"
    bl_label = "Shape from Mesh"
    source: StringProperty(name="Object")
    default: BoolProperty(description="Go back to the default", options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> Any:
        if self.default:
            return self.execute(context)
        chosen = (own.name for own in context.selected_objects if own.type in SHAPE_TYPES)
        self.source = next(chosen, self.source)
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Context) -> None:
        self.layout.prop_search(self, "source", context.scene, "objects")

    def run(self, context: Context) -> None:
        target(context, "")
        source = None if self.default else context.scene.objects.get(self.source)
        if not self.default and (not source or source.type not in SHAPE_TYPES):
            raise Refusal(f'The scene has no mesh "{self.source}"')
        obj = context.object
        rigging.set_shape(context, Rigged(obj), settings_of(obj).handle, source)


class FLEXOR_OT_bake(Command):
    """Write the motion to an action on the bones, which plays and exports without Flexor"""

    bl_idname = "flexor.bake"
    bl_label = "Bake to Action"
    name: StringProperty(name="Name", default="Baked")
    start: IntProperty(name="Start", description="The default is the scene's")
    end: IntProperty(name="End", description="The default is the scene's")

    def invoke(self, context: Context, event: Event) -> Any:
        self.start, self.end = context.scene.frame_start, context.scene.frame_end
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Context) -> list[str]:
        is_given = self.properties.is_property_set
        start = self.start if is_given("start") else context.scene.frame_start
        end = self.end if is_given("end") else context.scene.frame_end
        action = bake.bake(context, context.object, start, end, self.name)
        return [f'Baked frames {start} to {end} to "{action.name}"']


class FLEXOR_OT_resume(Command):
    """Go back to the rig and its keys. The baked action stays in the file"""

    bl_idname = "flexor.resume"
    bl_label = "Back to the Rig"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return is_rigged(context.object) and not is_live(context.object)

    def run(self, context: Context) -> None:
        bake.resume(context.object)


CLASSES = (
    FLEXOR_OT_rig,
    FLEXOR_OT_remove,
    FLEXOR_OT_use_as_base,
    FLEXOR_OT_delete_bone_keys,
    FLEXOR_OT_lock_interface,
    FLEXOR_OT_disconnect,
    FLEXOR_OT_shape,
    FLEXOR_OT_bake,
    FLEXOR_OT_resume,
)
