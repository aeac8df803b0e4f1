"""The handles and manipulators as one gizmo, and the drag that it starts."""

from typing import Any

import flexor
from bpy.types import Context, Event, Gizmo, GizmoGroup, Operator

from . import viewport
from .editing import Editor
from .errors import Refusal
from .painting import paint


class FLEXOR_GT_controls(Gizmo):
    bl_idname = "FLEXOR_GT_controls"

    def setup(self) -> None:
        self._hovered: flexor.Pick | None = None

    def draw(self, context: Context) -> None:
        size = context.region.width, context.region.height
        for view in reversed(viewport.views(context)):
            if not self.is_highlight:
                view.controls.hover(view.posed, view.camera, None)
            primitives = view.controls.draw(view.posed, view.camera, projected=True)
            paint(primitives, size, viewport.pixel_scale(context))

    def test_select(self, context: Context, location: Any) -> int:
        pointer, found = viewport.pointer_at(context, *location), None
        for view in viewport.views(context):
            pick = view.controls.hover(view.posed, view.camera, None if found else pointer)
            found = found or pick
        if found != self._hovered:
            self._hovered = found
            context.region.tag_redraw()
        return 0 if found else -1


class FLEXOR_GGT_controls(GizmoGroup):
    bl_idname = "FLEXOR_GGT_controls"
    bl_label = "Flexor Controls"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE", "SHOW_MODAL_ALL"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(viewport.posing(context))

    def setup(self, context: Context) -> None:
        gizmo = self.gizmos.new(FLEXOR_GT_controls.bl_idname)
        gizmo.target_set_operator(FLEXOR_OT_drag.bl_idname)
        gizmo.use_draw_modal = True
        gizmo.use_tooltip = False


class FLEXOR_OT_drag(Operator):
    """Select or drag a handle"""

    bl_idname = "flexor.drag"
    bl_label = "Drag Handle"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}  # noqa: RUF012

    _controls: flexor.Controls
    _editor: Editor
    _warnings: list[flexor.EditWarning]

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.region_data is not None and bool(viewport.posing(context))

    def invoke(self, context: Context, event: Event) -> Any:
        pointer = viewport.pointer_at(context, event.mouse_region_x, event.mouse_region_y)
        for view in viewport.views(context):
            if pick := view.controls.press(view.posed, view.camera, pointer):
                viewport.select(context, view.obj, pick.handle)
                self._controls, self._editor = view.controls, Editor(context, view.obj)
                self._warnings = []
                context.window_manager.modal_handler_add(self)
                context.area.tag_redraw()
                return {"RUNNING_MODAL"}
        return {"PASS_THROUGH"}

    def modal(self, context: Context, event: Event) -> Any:
        context.area.tag_redraw()
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        try:
            if event.type == "MOUSEMOVE":
                self._follow(context, event)
            elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
                self._editor.commit()
                self._end(context)
                for warning in self._warnings:
                    self.report({"WARNING"}, str(warning))
                return {"FINISHED"}
        except (Refusal, ValueError) as error:
            self.report({"ERROR"}, str(error))
            self.cancel(context)
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        self._editor.cancel()
        self._end(context)

    def _follow(self, context: Context, event: Event) -> None:
        pointer = viewport.pointer_at(context, event.mouse_region_x, event.mouse_region_y)
        if edit := self._controls.drag(pointer):
            try:
                self._warnings = self._editor.preview(edit)
                context.area.header_text_set(edit.on)
            except ValueError as error:
                # The drag stays at its last step, as when a scale goes out of range.
                context.area.header_text_set(str(error))

    def _end(self, context: Context) -> None:
        self._controls.release()
        if context.area:
            context.area.header_text_set(None)


CLASSES = (FLEXOR_OT_drag, FLEXOR_GT_controls, FLEXOR_GGT_controls)
