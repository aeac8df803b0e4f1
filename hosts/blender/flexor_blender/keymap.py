# mypy: disable-error-code="valid-type"
"""Pose Mode's usual keys, for as long as a handle is selected and no bone is."""

from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Operator

from .editing import tools_of
from .rigged import is_live, settings_of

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


class FLEXOR_OT_shortcut(Operator):
    """Act on the selected Flexor handle"""

    bl_idname = "flexor.shortcut"
    bl_label = "Flexor Shortcut"
    bl_options = {"INTERNAL"}  # noqa: RUF012
    action: StringProperty()

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.object
        return is_live(obj) and bool(settings_of(obj).handle) and not context.selected_pose_bones

    def execute(self, context: Context) -> Any:
        if self.action in ("move", "rotate", "scale"):
            tools_of(context).tool = self.action
        elif self.action == "deselect":
            settings_of(context.object).handle = ""
        else:
            operators: Any = bpy.ops
            try:
                getattr(operators.flexor, self.action)("EXEC_DEFAULT", True)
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
