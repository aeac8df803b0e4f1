# mypy: disable-error-code="valid-type"
"""Pose Mode's usual keys, for handles and for the rig's bones. Other bones are left to Blender."""

from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Operator

from . import viewport
from .editing import WHOLE_POSE, tools_of
from .errors import Refusal
from .rigged import Rigged, is_live, settings_of

# The key, whether Alt is down, and the tool to choose or the operator to run.
SHORTCUTS: tuple[tuple[Any, bool, str], ...] = (
    ("G", False, "move"),
    ("R", False, "rotate"),
    ("S", False, "scale"),
    ("I", False, "key"),
    ("I", True, "delete_key"),
    ("G", True, "reset"),
    ("R", True, "reset"),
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
    if not chosen:
        return ""
    on_bones = {
        own.bone: own.path for part in rigged.parts.values() for own in part.component.handles
    }
    bone = min(chosen)
    while bone >= 0 and bone not in on_bones:
        bone = rigged.built.hierarchy.parents[bone]
    return on_bones.get(bone, "root")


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
        on = WHOLE_POSE if len(context.selected_pose_bones_from_active_object or ()) > 1 else ""
        viewport.select(context, context.object, _meant_handle(context))
        if self.action in ("move", "rotate", "scale"):
            tools_of(context).tool = self.action
        elif self.action == "deselect":
            settings_of(context.object).handle = ""
        else:
            operators: Any = bpy.ops
            try:
                getattr(operators.flexor, self.action)("EXEC_DEFAULT", True, on=on)
            except RuntimeError as error:
                self.report({"WARNING"}, str(error).removeprefix("Error: ").strip())
        context.area.tag_redraw()
        return {"FINISHED"}


CLASSES = (FLEXOR_OT_shortcut,)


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
