"""The Flexor tab of the 3D view's sidebar."""

import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import bpy
from bpy.types import Context, Panel, UILayout

from .bones import check_scale
from .channels import PIVOTS, SPACES, Part
from .curves import check_editable
from .editing import WHOLE_POSE, tools_of
from .errors import Refusal
from .keys import Keys
from .pins import read_pins
from .rigged import Rigged, is_live, is_rigged, settings_of
from .viewport import pixel_scale

# The width of an average letter, in pixels.
LETTER = 6.3
# The width of a box's margins and icon, in pixels.
MARGINS = 75


def problems(context: Context) -> Iterator[tuple[str, list[str]]]:
    """What stops the active rig or spoils its pose, each with the operators that mend it."""
    mends: list[str] = []
    try:
        rigged = Rigged(context.object)
        if rigged.built.is_outdated:
            yield "The rest pose has changed since the rig was found", ["flexor.rig"]
        if names := rigged.connected_bones():
            yield f'"{names[0]}" is connected, so it cannot move or stretch', ["flexor.disconnect"]
        if names := rigged.constrained_bones():
            yield f'A constraint on "{names[0]}" takes it off its handle', []
        yield from _problems_in_keys(Keys(rigged))
        if not context.scene.render.use_lock_interface:
            yield "Without Lock Interface, a render may crash", ["flexor.lock_interface"]
        mends = ["flexor.use_as_base", "flexor.delete_bone_keys"]
        rigged.check_free()
        mends = []
        rigged.posed(context.scene.frame_current_final)
        check_scale(context.object)
        check_editable(context.object)
    except (Refusal, ValueError) as error:
        yield str(error), mends


def _problems_in_keys(keys: Keys) -> Iterator[tuple[str, list[str]]]:
    for name, part in keys.rigged.parts.items():
        for number in part.lost.keys() & keys.followed(part) if part.lost else ():
            yield f'{name} follows "{part.lost[number]}", but there is no such bone now', []
        for early, late in keys.blended_switches(part)[:1]:
            text = f"{name} blends two spaces from frame {early:g} to {late:g}"
            yield text, ["flexor.mend_switches"]


def _paragraph(layout: UILayout, context: Context, text: str, icon: Any) -> None:
    letters = int((context.region.width / pixel_scale(context) - MARGINS) / LETTER)
    column = layout.column(align=True)
    for index, line in enumerate(textwrap.wrap(text, max(letters, 12))):
        column.label(text=line, icon="BLANK1" if index else icon)


def _button(layout: UILayout, operator: str, text: str, icon: Any = "NONE", **values: Any) -> None:
    button = layout.operator(operator, text=text, icon=icon)
    for name, value in values.items():
        setattr(button, name, value)


def _mirror_buttons(layout: UILayout, on: str) -> None:
    row = layout.row(align=True)
    for way, text in (("left", "L to R"), ("right", "R to L"), ("flip", "Flip")):
        _button(row, "flexor.mirror", text, on=on, way=way)


def _key_buttons(layout: UILayout, on: str, text: str) -> None:
    row = layout.row(align=True)
    _button(row, "flexor.key", text, "KEY_HLT", on=on)
    _button(row, "flexor.delete_key", "", "KEY_DEHLT", on=on)
    _button(row, "flexor.reset", "", "LOOP_BACK", on=on)


class Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Flexor"


class FLEXOR_PT_pose(Sidebar):
    bl_label = "Flexor"

    def draw(self, context: Context) -> None:
        layout = self.layout
        obj = context.object
        if obj is None or obj.type != "ARMATURE":
            layout.label(text="Select an armature", icon="INFO")
        elif not is_rigged(obj):
            layout.operator("flexor.rig", icon="ARMATURE_DATA")
            layout.prop(settings_of(obj), "rig_file")
        elif not is_live(obj):
            layout.label(text="Playing the bake", icon="ACTION")
            layout.operator("flexor.resume", icon="LOOP_BACK")
        elif obj.mode != "EDIT":
            self._draw_tools(context)

    def _draw_tools(self, context: Context) -> None:
        layout = self.layout
        tools = tools_of(context)
        for text, operators in problems(context):
            box = layout.box()
            _paragraph(box, context, text, "ERROR")
            for operator in operators:
                if operator == "flexor.rig":
                    _button(box, operator, "Find Again")
                else:
                    box.operator(operator)
        if context.mode != "POSE":
            _button(layout, "object.mode_set", "Show Handles", "POSE_HLT", mode="POSE")
        layout.row().prop(tools, "tool", expand=True)
        row = layout.row(align=True)
        row.prop(tools, "orientation", text="")
        row.prop(tools, "mirror", toggle=True)
        row.prop(tools, "pull", toggle=True)
        _key_buttons(layout, WHOLE_POSE, "Key Pose")
        row = layout.row(align=True)
        row.prop(context.scene.tool_settings, "use_keyframe_insert_auto", text="Auto", toggle=True)
        row.prop(tools, "ease", text="")
        _mirror_buttons(layout, WHOLE_POSE)


class LivePanel(Sidebar):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return is_live(context.object) and context.object.mode != "EDIT"

    def draw(self, context: Context) -> None:
        # The first panel says what is wrong.
        with suppress(Refusal):
            self.draw_rig(Rigged(context.object))

    def draw_rig(self, rigged: Rigged) -> None:
        raise NotImplementedError


class FLEXOR_PT_handle(LivePanel):
    bl_label = "Handle"

    def draw_rig(self, rigged: Rigged) -> None:
        layout = self.layout
        part = rigged.selected
        layout.prop(rigged.settings, "handle", text="", icon="RESTRICT_SELECT_OFF")
        if not part:
            return
        _key_buttons(layout, part.name, f"Key {part.name}")
        column = layout.column(align=True)
        for name, field in part.fields.items():
            if field.role == "setting":
                column.prop(tools_of(bpy.context), name, slider=True)
        self._draw_space(rigged, part)
        self._draw_pins(rigged, part)
        if part.component.other_side:
            _mirror_buttons(layout, part.name)
        row = layout.row(align=True)
        row.operator("flexor.shape", icon="MESH_DATA")
        _button(row, "flexor.shape", "", "X", default=True)

    def _draw_space(self, rigged: Rigged, part: Part) -> None:
        space = part.space(part.read(rigged.obj))
        column = self.layout.column(align=True)
        column.label(text=f"Space: {space.removeprefix('bone:')}")
        row = column.row(align=True)
        for name in (*SPACES, "bone"):
            button: Any = row.operator(
                "flexor.space", text=name.title(), depress=space.startswith(name)
            )
            button.space = name

    def _draw_pins(self, rigged: Rigged, part: Part) -> None:
        column = self.layout.column(align=True)
        row = column.row(align=True)
        row.operator("flexor.pin", icon="PINNED")
        row.operator("flexor.unpin", icon="UNPINNED")
        for pin in read_pins(Keys(rigged), part):
            pivot = PIVOTS[int(pin.place["pin.pivot"][0]) % len(PIVOTS)]
            column.label(text=f"{pivot.title()} pinned {pin.first:g} to {pin.last:g}")


class FLEXOR_PT_channels(LivePanel):
    bl_label = "Channels"
    bl_parent_id = "FLEXOR_PT_handle"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_rig(self, rigged: Rigged) -> None:
        self.layout.use_property_split = True
        for name, field in rigged.selected.fields.items() if rigged.selected else ():
            is_pin = name == "pin.weight" and field.path in rigged.animated_paths
            if field.is_on(rigged.obj) and (field.channels or is_pin):
                self.layout.prop(rigged.obj, field.path, text=name)


class FLEXOR_PT_actions(LivePanel):
    bl_label = "Base and Bake"

    def draw_rig(self, rigged: Rigged) -> None:
        self.layout.prop(rigged.settings, "base_action")
        column = self.layout.column(align=True)
        column.operator("flexor.fit_clip", icon="ARMATURE_DATA")
        column.operator("flexor.fit_clip_file", icon="FILEBROWSER")
        self.layout.operator("flexor.lock_feet", icon="PINNED")
        self.layout.operator("flexor.bake", icon="ACTION")


class FLEXOR_PT_rig(Sidebar):
    bl_label = "Rig"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return is_rigged(context.object)

    def draw(self, context: Context) -> None:
        layout = self.layout
        settings = settings_of(context.object)
        for note in settings.notes.splitlines():
            _paragraph(layout, context, note, "INFO")
        layout.prop(settings, "rig_file")
        _button(layout, "flexor.rig", "Find Again", "FILE_REFRESH")
        layout.operator("flexor.remove", icon="X")


CLASSES = (FLEXOR_PT_pose, FLEXOR_PT_handle, FLEXOR_PT_channels, FLEXOR_PT_actions, FLEXOR_PT_rig)
