"""Flexor's controls for the armatures that a 3D view is posing."""

from contextlib import suppress
from typing import Any

import flexor
from bpy.types import Context, Object

from .bones import check_scale
from .editing import tools_of
from .errors import Refusal
from .rigged import Rigged, is_live, settings_of

# What is hovered or held, by the object's name. The selection is kept in the object, for undo.
_controls: dict[str, tuple[flexor.Rig, flexor.Controls]] = {}


def posing(context: Context) -> list[Object]:
    objects: Any = context.objects_in_mode if context.mode == "POSE" else ()
    return [obj for obj in objects if is_live(obj) and obj.data.pose_position == "POSE"]


def pixel_scale(context: Context) -> float:
    return context.preferences.system.ui_scale or 1.0


def pointer_at(context: Context, x: float, y: float) -> tuple[float, float]:
    """A pixel of the region, which counts from the bottom, as Flexor counts it."""
    return x / pixel_scale(context), (context.region.height - y) / pixel_scale(context)


class View:
    """One armature's handles, as the context's region sees them now."""

    def __init__(self, context: Context, obj: Object) -> None:
        check_scale(obj)
        self.obj, rigged = obj, Rigged(obj)
        self.posed = rigged.posed(context.scene.frame_current_final)
        region, eye, scale = context.region, context.region_data, pixel_scale(context)
        size = region.width / scale, region.height / scale
        matrices: tuple[Any, Any] = eye.view_matrix @ rigged.to_world, eye.window_matrix
        self.camera = flexor.Camera(*matrices, size)

        rig = rigged.built.rig
        if _controls.get(obj.name_full, (None,))[0] is not rig:
            _controls[obj.name_full] = rig, flexor.Controls(rig)
        self.controls = controls = _controls[obj.name_full][1]
        tools = tools_of(context)
        controls.tool, controls.orientation = tools.tool, tools.orientation
        controls.mirror, controls.pull = tools.mirror, tools.pull
        selected = rigged.settings.handle if rigged.selected and obj == context.object else None
        if controls.selected != selected:
            controls.selected = selected


def views(context: Context) -> list[View]:
    """The active armature's comes first. One that cannot be shown says why in the panel."""
    found = []
    for obj in sorted(posing(context), key=lambda own: own != context.object):
        with suppress(Refusal, ValueError):
            found.append(View(context, obj))
    return found


def select(context: Context, obj: Object, handle: str) -> None:
    """Selects a handle in place of any bones, so that a key press means only one of them."""
    for bone in context.selected_pose_bones or ():
        selectable: Any = bone if hasattr(bone, "select") else bone.bone
        selectable.select = False
    context.view_layer.objects.active = obj
    settings_of(obj).handle = handle


def forget() -> None:
    _controls.clear()
