"""Poses the bones whenever Blender has evaluated the channels. It only reads them.

The `_post` handlers see this frame's values, and Blender evaluates again what they write before it
draws or renders. A render has a dependency graph of its own, so values come from evaluated copies.
"""

from collections.abc import Iterable
from contextlib import suppress

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from .errors import Refusal
from .keys import Keys
from .rigged import Rigged, is_live

SIMULATIONS = {"CLOTH", "SOFT_BODY", "PARTICLE_SYSTEM", "FLUID", "DYNAMIC_PAINT"}


def _pose(objects: Iterable[Object], depsgraph: Depsgraph) -> None:
    for obj in objects:
        if not is_live(obj) or obj.mode == "EDIT":
            continue
        evaluated = obj.evaluated_get(depsgraph)
        # A rig that cannot be evaluated leaves its bones alone, and the panel says why.
        with suppress(Refusal, ValueError):
            if evaluated.is_evaluated:
                Rigged(obj).pose(depsgraph.scene_eval.frame_current_final, evaluated)


def _simulates(scene: Scene) -> bool:
    modifiers = (modifier for obj in scene.objects for modifier in obj.modifiers)
    # Each simulation zone in geometry nodes has a bake.
    return bool(scene.rigidbody_world) or any(
        own.type in SIMULATIONS or getattr(own, "bakes", ()) for own in modifiers
    )


@persistent
def _frame_changing(scene: Scene, _depsgraph: Depsgraph | None) -> None:
    """A simulation steps only once in a frame, before any `_post` handler, so the bones must be
    there by then. The properties still hold the last frame, so this reads the action itself."""
    objects = [obj for obj in scene.objects if is_live(obj) and obj.mode != "EDIT"]
    for obj in objects if objects and _simulates(scene) else ():
        with suppress(Refusal, ValueError):
            rigged, frame = Rigged(obj), scene.frame_current_final
            rigged.pose(frame, obj, Keys(rigged).state(frame))


@persistent
def _frame_changed(_scene: Scene, depsgraph: Depsgraph) -> None:
    _pose(bpy.data.objects, depsgraph)


@persistent
def _data_changed(_scene: Scene, depsgraph: Depsgraph) -> None:
    changed = {update.id.original for update in depsgraph.updates}
    _pose([own for own in changed if isinstance(own, Object)], depsgraph)


def register() -> None:
    bpy.app.handlers.frame_change_pre.append(_frame_changing)
    bpy.app.handlers.frame_change_post.append(_frame_changed)
    bpy.app.handlers.depsgraph_update_post.append(_data_changed)


def unregister() -> None:
    bpy.app.handlers.frame_change_pre.remove(_frame_changing)
    bpy.app.handlers.frame_change_post.remove(_frame_changed)
    bpy.app.handlers.depsgraph_update_post.remove(_data_changed)
