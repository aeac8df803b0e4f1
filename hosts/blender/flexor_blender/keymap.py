# mypy: disable-error-code="valid-type"
"""Pose Mode's usual keys, for handles and for the rig's bones. Other bones are left to Blender."""

from contextlib import suppress
from typing import Any

import bpy
import flexor
from bpy.props import StringProperty
from bpy.types import Context, Operator, PoseBone

from . import viewport
from .bones import AT_REST, fields_of, rotation_field
from .command import Command
from .editing import WHOLE_POSE, Editor, tools_of
from .errors import Refusal
from .rigged import Rigged, is_live

# The key, whether Alt is down, and the tool to choose or what to do.
SHORTCUTS: tuple[tuple[Any, bool, str], ...] = (
    ("G", False, "move"),
    ("R", False, "rotate"),
    ("S", False, "scale"),
    ("I", False, "key"),
    ("I", True, "delete_key"),
    ("G", True, "clear_location"),
    ("R", True, "clear_rotation"),
    ("A", True, "deselect"),
)
_added: list[tuple[Any, Any]] = []


def _meant_handle(context: Context) -> str:
    """The selected handle, or that of a selected bone, on which a key would stop the rig."""
    try:
        rigged = Rigged(context.object)
    except Refusal:
        return ""
    if not context.selected_pose_bones:
        return rigged.settings.handle
    bones = context.selected_pose_bones_from_active_object or ()
    chosen = {rigged.pose_bones.index(bone) for bone in bones} & rigged.built.moved_bones
    return _handle_of(rigged, min(chosen)) if chosen else ""


def _handle_of(rigged: Rigged, bone: int) -> str:
    on_bones = {
        own.bone: own.path for part in rigged.parts.values() for own in part.component.handles
    }
    while bone >= 0 and bone not in on_bones:
        bone = rigged.built.hierarchy.parents[bone]
    roots = (part.name for part in rigged.parts.values() if part.component.role == "root")
    return on_bones.get(bone) or next(roots, "")


def _sorted_out(obj: Any, bones: list[PoseBone]) -> tuple[list[str], list[PoseBone]]:
    """The components that these bones belong to, and the bones that are the animator's own."""
    if not is_live(obj):
        return [], bones
    rigged = Rigged(obj)
    chosen = {rigged.pose_bones.index(bone) for bone in bones}
    moved = rigged.built.moved_bones
    free = [rigged.pose_bones[bone] for bone in chosen - rigged.owned_bones]
    if moved <= chosen:
        return [WHOLE_POSE], free
    handles = {_handle_of(rigged, bone) for bone in chosen & moved}
    named = [own for path, own in rigged.built.part_of_handle.items() if path in handles]
    return [name for name, part in rigged.parts.items() if part in named], free


class FLEXOR_OT_on_bones(Command):
    """Key or reset the selected bones: the rig's by their components, and others as they are"""

    bl_idname = "flexor.on_bones"
    bl_label = "Key or Reset Bones"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012
    action: StringProperty()

    def run(self, context: Context) -> None:
        selected: Any = context.selected_pose_bones or []
        for obj in {bone.id_data for bone in selected}:
            names, free = _sorted_out(obj, [bone for bone in selected if bone.id_data == obj])
            for name in names:
                self._on_component(Editor(context, obj), name, tools_of(context).mirror)
            for bone in free:
                self._on_bone(bone, context.scene.tool_settings.use_keyframe_insert_auto)

    def _on_component(self, editor: Editor, on: str, mirror: bool) -> None:
        if self.action == "key":
            editor.key(on, mirror=mirror and on != WHOLE_POSE)
        elif self.action == "delete_key":
            editor.delete_key(on)
        else:
            editor.apply(flexor.Edit(on, reset=True, mirror=mirror))

    def _on_bone(self, bone: PoseBone, keys_itself: bool) -> None:
        cleared = {"clear_location": "location", "clear_rotation": rotation_field(bone)}
        if field := cleared.get(self.action):
            setattr(bone, field, AT_REST[field])
        for field in fields_of(bone):
            if self.action == "delete_key":
                # Blender raises this where there is no curve.
                with suppress(RuntimeError):
                    bone.keyframe_delete(field)
            elif self.action == "key" or keys_itself:
                bone.keyframe_insert(field, group=bone.name)


class FLEXOR_OT_shortcut(Operator):
    """Act on the selected Flexor handle"""

    bl_idname = "flexor.shortcut"
    bl_label = "Flexor Shortcut"
    bl_options = {"INTERNAL"}  # noqa: RUF012
    action: StringProperty()

    @classmethod
    def poll(cls, context: Context) -> bool:
        return is_live(context.object) and bool(_meant_handle(context))

    def execute(self, context: Context) -> Any:
        if self.action in ("move", "rotate", "scale"):
            viewport.select(context, context.object, _meant_handle(context))
            tools_of(context).tool = self.action
        elif self.action == "deselect":
            viewport.select(context, context.object, "")
        else:
            operators: Any = bpy.ops
            try:
                if context.selected_pose_bones:
                    operators.flexor.on_bones("EXEC_DEFAULT", True, action=self.action)
                else:
                    name = "reset" if self.action.startswith("clear") else self.action
                    getattr(operators.flexor, name)("EXEC_DEFAULT", True)
            except RuntimeError as error:
                self.report({"WARNING"}, str(error).removeprefix("Error: ").strip())
        context.area.tag_redraw()
        return {"FINISHED"}


CLASSES = (FLEXOR_OT_on_bones, FLEXOR_OT_shortcut)


def register() -> None:
    # There is none when Blender runs with no window.
    if config := bpy.context.window_manager.keyconfigs.addon:
        keymap = config.keymaps.new(name="Pose")
        for key, alt, action in SHORTCUTS:
            item: Any = keymap.keymap_items.new(FLEXOR_OT_shortcut.bl_idname, key, "PRESS", alt=alt)
            item.properties.action = action
            _added.append((keymap, item))


def unregister() -> None:
    while _added:
        keymap, item = _added.pop()
        keymap.keymap_items.remove(item)
