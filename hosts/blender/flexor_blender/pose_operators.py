# mypy: disable-error-code="valid-type"
"""Operators that pose and key."""

from typing import Any

import flexor
from bpy.props import EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from .bones import bones_of
from .command import Command, target
from .editing import WHOLE_POSE, Editor, tools_of
from .errors import Refusal
from .rigged import Rigged

ON: dict[str, Any] = {
    "name": "On",
    "description": 'A component, or "pose" for all. The default is the selected handle\'s',
    "options": {"HIDDEN", "SKIP_SAVE"},
}


def _known_bone(context: Context, name: str) -> str:
    """The name by which the rig knows a bone."""
    built, index = Rigged(context.object).built, bones_of(context.object).find(name)
    if index < 0:
        raise Refusal(f'"{context.object.name}" has no bone "{name}"')
    if built.names[index] not in built.stored.bones:
        raise Refusal(f'"{name}" is newer than the rig. Use Find Again')
    return built.names[index]


class FLEXOR_OT_key(Command):
    """Key the pose as it stands"""

    bl_idname = "flexor.key"
    bl_label = "Key"
    on: StringProperty(**ON)

    def run(self, context: Context) -> None:
        editor, on = Editor(context, context.object), target(context, self.on)
        editor.key(on, mirror=on != WHOLE_POSE and tools_of(context).mirror)


class FLEXOR_OT_delete_key(Command):
    """Remove the key at this frame"""

    bl_idname = "flexor.delete_key"
    bl_label = "Delete Key"
    on: StringProperty(**ON)

    def run(self, context: Context) -> None:
        editor, on = Editor(context, context.object), target(context, self.on)
        if not editor.delete_key(on):
            raise Refusal(f"There is no key on {on} at frame {editor.frame:g}")


class FLEXOR_OT_reset(Command):
    """Go back to the base pose"""

    bl_idname = "flexor.reset"
    bl_label = "Reset"
    on: StringProperty(**ON)

    def run(self, context: Context) -> None:
        on = target(context, self.on)
        edit = flexor.Edit(on, reset=True, mirror=tools_of(context).mirror)
        Editor(context, context.object).apply(edit)


class FLEXOR_OT_mirror(Command):
    """Mirror the pose between the character's left and right"""

    bl_idname = "flexor.mirror"
    bl_label = "Mirror"
    on: StringProperty(**ON)
    way: EnumProperty(
        name="Way",
        items=[
            ("left", "Left to Right", "Make the right side the mirror image of the left"),
            ("right", "Right to Left", "Make the left side the mirror image of the right"),
            ("flip", "Flip", "Exchange left and right"),
        ],
    )

    def run(self, context: Context) -> list[flexor.EditWarning]:
        way: Any = {"flip": True} if self.way == "flip" else {"mirror_from": self.way}
        return Editor(context, context.object).apply(flexor.Edit(target(context, self.on), **way))


class FLEXOR_OT_space(Command):
    """Choose what the end follows from this frame on, without a jump"""

    bl_idname = "flexor.space"
    bl_label = "Switch Space"
    on: StringProperty(**ON)
    space: EnumProperty(
        name="Space",
        items=[
            ("parent", "Parent", "The bone that it hangs from"),
            ("world", "World", "Only the root"),
            ("hips", "Hips", "The hips"),
            ("bone", "Bone", "Any bone"),
        ],
    )
    bone: StringProperty(name="Bone")

    def invoke(self, context: Context, event: Event) -> Any:
        if self.space == "bone":
            return context.window_manager.invoke_props_dialog(self)
        return self.execute(context)

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "space")
        if self.space == "bone":
            self.layout.prop_search(self, "bone", context.object.data, "bones")

    def run(self, context: Context) -> None:
        space = f"bone:{_known_bone(context, self.bone)}" if self.space == "bone" else self.space
        Editor(context, context.object).switch_space(target(context, self.on), space)


class FLEXOR_OT_mend_switches(Command):
    """Hold a key on the frame before each switch of space, so that no curve blends across it"""

    bl_idname = "flexor.mend_switches"
    bl_label = "Mend Switches"

    def run(self, context: Context) -> None:
        Editor(context, context.object).mend_switches()


class FLEXOR_OT_pin(Command):
    """Hold the end where it is, from this frame to a later one, whatever moves above it"""

    bl_idname = "flexor.pin"
    bl_label = "Pin"
    on: StringProperty(**ON)
    until: IntProperty(name="Until", description="The last frame held")
    pivot: EnumProperty(
        name="Part",
        items=[
            ("end", "End", "The place and the turn of the hand, foot or bone"),
            ("heel", "Heel", "The back of the sole, about which the foot still turns"),
            ("ball", "Ball", "The ball of the foot, about which it still turns"),
            ("toe", "Toe", "The front of the sole, about which the foot still turns"),
        ],
        options={"SKIP_SAVE"},
    )
    bone: StringProperty(name="On Bone", description="A bone to hold on to", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> Any:
        self.until = max(context.scene.frame_end, context.scene.frame_current)
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Context) -> None:
        self.layout.prop(self, "until")
        self.layout.prop(self, "pivot")
        self.layout.prop_search(self, "bone", context.object.data, "bones")

    def run(self, context: Context) -> None:
        to = f"bone:{_known_bone(context, self.bone)}" if self.bone else None
        Editor(context, context.object).pin(target(context, self.on), self.until, self.pivot, to)


class FLEXOR_OT_unpin(Command):
    """Remove the pin that holds this frame. Its keys stay"""

    bl_idname = "flexor.unpin"
    bl_label = "Unpin"
    on: StringProperty(**ON)

    def run(self, context: Context) -> None:
        Editor(context, context.object).unpin(target(context, self.on))


CLASSES = (
    FLEXOR_OT_key,
    FLEXOR_OT_delete_key,
    FLEXOR_OT_reset,
    FLEXOR_OT_mirror,
    FLEXOR_OT_space,
    FLEXOR_OT_mend_switches,
    FLEXOR_OT_pin,
    FLEXOR_OT_unpin,
)
