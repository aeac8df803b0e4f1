"""Flexor for Blender: limbs with no IK/FK switch, on any biped's or quadruped's armature."""

from typing import Any

import bpy

from . import (
    gizmo,
    handlers,
    keymap,
    motion_operators,
    panels,
    pose_operators,
    properties,
    rig_operators,
    viewport,
)

CLASSES: tuple[Any, ...] = (
    *properties.CLASSES,
    *rig_operators.CLASSES,
    *pose_operators.CLASSES,
    *motion_operators.CLASSES,
    *gizmo.CLASSES,
    *keymap.CLASSES,
    *panels.CLASSES,
)


def register() -> None:
    for kind in CLASSES:
        bpy.utils.register_class(kind)
    properties.register()
    handlers.register()
    keymap.register()


def unregister() -> None:
    keymap.unregister()
    handlers.unregister()
    properties.unregister()
    viewport.forget()
    for kind in reversed(CLASSES):
        bpy.utils.unregister_class(kind)
