"""Giving an armature a rig, changing it, and taking it away."""

import json
from dataclasses import replace
from typing import Any

import bpy
import flexor
import numpy as np
from bpy.types import Action, Context, FCurve, Object
from bpy.utils import escape_identifier
from mathutils import Matrix

from . import base, curves
from .bones import Hierarchy, bones_of, rest_of, rig_frame
from .built import Built, known_names, skeleton_of
from .errors import Refusal
from .rigged import Rigged, base_curves, is_rigged, settings_of
from .skin import geometry_of, skins_of
from .stored import Stored


def rig(context: Context, obj: Object) -> list[str]:
    """Finds the rig, or finds it again and keeps the keys. Returns notes for the animator."""
    if obj.library or obj.mode == "EDIT":
        raise Refusal(f'"{obj.name}" is linked or in Edit Mode, so it cannot be rigged')
    if not bones_of(obj):
        raise Refusal(f'"{obj.name}" has no bones')
    settings = settings_of(obj)
    old = Stored.from_text(settings.stored) if is_rigged(obj) else None
    stored, notes = _find(obj, old)
    built = Built(obj, stored)
    for part in built.parts.values():
        part.read(obj)

    for part in built.parts.values():
        part.create(obj)
    notes += _unplayed_keys(obj, built)
    settings.stored = stored.to_text()
    settings.notes = "\n".join(notes)
    if old:
        notes += _follow_renames(obj, known_names(obj, old))
    if not old:
        settings.enabled = True
        if Rigged(obj).keyed_bones & built.moved_bones:
            notes += use_as_base(obj)
    notes += disconnect(context, obj)
    # A handler that writes bones during a render must not race the viewport.
    context.scene.render.use_lock_interface = True
    obj.update_tag()
    return notes


def _find(obj: Object, old: Stored | None) -> tuple[Stored, list[str]]:
    settings = settings_of(obj)
    names = bones_of(obj).keys()
    to_rig = Matrix(old.to_rig) if old and _fits_space(obj, old) else rig_frame(obj)
    hierarchy = Hierarchy(obj, to_rig)
    meshes = skins_of(obj, hierarchy.to_rig)
    found = flexor.Rig.find(skeleton_of(names, hierarchy), up=(0, 0, 1), meshes=meshes)
    found, notes = _without_plain_chains(found)
    if text := settings.rig_file:
        try:
            found = found.corrected(text.as_string())
        except ValueError as error:
            raise Refusal(f'In the rig file "{text.name}": {error}') from error
        if found.description.get("rest"):
            raise Refusal(f'In the rig file "{text.name}": move joints in Edit Mode, not by [rest]')
    if all(component.role == "root" for component in found.components):
        raise Refusal(f'No figure was found in "{obj.name}". Describe it in a rig file')

    if old:
        renamed = dict(zip(known_names(obj, old), names, strict=True))
        bones = [renamed.get(name, name) for name in old.bones]
        stance = {renamed[name]: held for name, held in old.stance.items() if name in renamed}
    else:
        bones = []
        stance = base.stance_of(obj, curves.playing(obj))
    stored = Stored(
        description=found.to_text(),
        bones=bones + [name for name in names if name not in bones],
        order=names,
        to_rig=np.array(to_rig).tolist(),
        rest=[[float(f"{part:.6g}") for part in row] for row in rest_of(obj)],
        stance=stance,
        shapes=old.shapes if old else {},
    )
    return stored, notes


def _without_plain_chains(found: flexor.Rig) -> tuple[flexor.Rig, list[str]]:
    """Hair, ears and capes stay the animator's, to pose as bones or to simulate."""
    plain = [
        name
        for name, fields in found.description.get("components", {}).items()
        if (fields["role"], fields["kind"]) == ("other", "chain") and "carried_by" not in fields
    ]
    removals = "\n".join(
        f"components.{json.dumps(name, ensure_ascii=False)}.bones = []" for name in plain
    )
    notes = [note for note in found.notes if not any(f"`{name}`" in note for name in plain)]
    return found.corrected(removals), notes


def _unplayed_keys(obj: Object, built: Built) -> list[str]:
    groups = {
        curve.group.name
        for curve in curves.playing(obj)
        if curve.group and curve.data_path.startswith(f'["{escape_identifier(curve.group.name)}.')
    }
    lost = sorted(groups - built.parts.keys())
    return [f"The keys of {name} no longer play, since the rig has no such part" for name in lost]


def _follow_renames(obj: Object, known: list[str]) -> list[str]:
    """Blender renames a bone only in the actions that it plays, and it does not play the base."""
    settings = settings_of(obj)
    names = bones_of(obj).keys()
    now = base.transform_paths(names)
    then = {path: own for path, own in base.transform_paths(known).items() if path not in now}
    if not any(curve.data_path in then for curve in base_curves(obj)):
        return []
    settings.base_action = keep(settings.base_action).copy()
    for curve in (own for own in base_curves(obj) if own.data_path in then):
        bone, field = then[curve.data_path]
        curve.data_path = base.bone_path(names[bone], field)
    return [f'The base is now a copy with the new bone names, "{settings.base_action.name}"']


def _ignore_locations(obj: Object, names: list[str]) -> list[str]:
    """Blender ignores a connected bone's location, so disconnecting it must not set that off."""
    settings = settings_of(obj)
    bones = bones_of(obj)
    lengths = {base.bone_path(name, "location"): bones[name].length for name in names}

    def moving() -> list[FCurve]:
        found = (own for own in base_curves(obj) if own.data_path in lengths and not own.mute)
        return [
            own
            for own in found
            if any(abs(key.co.y) > 1e-4 * lengths[own.data_path] for key in own.keyframe_points)
        ]

    if not moving():
        return []
    settings.base_action = keep(settings.base_action).copy()
    for curve in moving():
        curve.mute = True
    return [f'The base is now a copy with their locations muted, "{settings.base_action.name}"']


def _fits_space(obj: Object, old: Stored) -> bool:
    """Pins and shapes are in the rig's space, so it is kept unless most bones have moved in it, as
    they do when the object's transform is applied."""
    then = dict(zip(old.order, np.array(old.rest)[:, 12:15], strict=True))
    now = zip(known_names(obj, old), rest_of(obj)[:, 12:15], strict=True)
    moves = [np.linalg.norm(head - then[name]) for name, head in now if name in then]
    return bool(moves) and np.median(moves) < 0.05 * np.abs(list(then.values())).max()


def use_as_base(obj: Object) -> list[str]:
    """Makes the object's action the base pose, and gives the object a copy of it to key.

    The copy keeps the curves that move no bone, such as the object's own.
    """
    rigged = Rigged(obj)
    animation = obj.animation_data
    if animation.use_tweak_mode:
        return ["Leave the NLA's tweak mode to use an action as the base pose"]
    paths = rigged.built.paths
    moved = rigged.built.moved_bones
    if not any(bone in moved for bone, _, _ in base.on_bones(curves.assigned(obj), paths)):
        return ["Mute the NLA strips or drivers on the rig's bones, or the rig will rest"]
    action = animation.action
    slot = curves.slot_name(obj)
    keep(rigged.settings.base_action)
    rigged.settings.base_slot = slot
    rigged.settings.base_action = action
    rest = copy_action(obj, f"{action.name} Flexor")
    curves.remove_paths(obj, paths)
    return [f'"{action.name}" is now the base pose, and keys go to "{rest.name}"']


def delete_bone_keys(obj: Object) -> list[str]:
    """Removes the curves on the rig's bones from the object's action."""
    curves.check_editable(obj)
    built = Rigged(obj).built
    paths = {path for path, (bone, _) in built.paths.items() if bone in built.moved_bones}
    count = sum(curve.data_path in paths for curve in curves.assigned(obj))
    if not count:
        raise Refusal("The action has no such keys. Mute the NLA strips or drivers on the bones")
    curves.remove_paths(obj, paths)
    obj.update_tag(refresh={"OBJECT", "TIME"})
    return [f"Deleted {count} curves"]


def copy_action(obj: Object, name: str) -> Action:
    """Gives the object a copy of its action, or an empty one, and keeps the old one in the file."""
    old = _keep_action(obj)
    slot = curves.slot_name(obj)
    new = old.copy() if old else bpy.data.actions.new(name)
    new.name = name
    curves.assign(obj, new, slot)
    return new


def disconnect(context: Context, obj: Object) -> list[str]:
    """Lets the rig's bones move as well as turn. The rest pose and the skin stay."""
    rigged = Rigged(obj)
    names = rigged.connected_bones()
    mode = obj.mode
    if not names or obj.data.library or obj.data.override_library:
        return []
    context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode="EDIT")
    armature: Any = obj.data
    for name in names:
        armature.edit_bones[name].use_connect = False
    bpy.ops.object.mode_set(mode=mode)
    note = f"Disconnected {len(names)} bones, so that they can move and stretch"
    return [note, *_ignore_locations(obj, names)]


def set_shape(context: Context, rigged: Rigged, handle: str, source: Object | None) -> None:
    """Gives a handle the shape of an object where that now stands, or else its default."""
    shapes = {path: own for path, own in rigged.built.stored.shapes.items() if path != handle}
    if source:
        evaluated = source.evaluated_get(context.evaluated_depsgraph_get())
        to_rig = rigged.to_world.inverted() @ evaluated.matrix_world
        points, triangles = geometry_of(evaluated.to_mesh(), to_rig)
        evaluated.to_mesh_clear()
        posed = rigged.posed(context.scene.frame_current_final)
        shape = flexor.Shape.from_mesh(points, triangles, posed.handle(handle))
        if not shape.triangles:
            raise Refusal(f'"{source.name}" has no faces, and a control is picked by its faces')
        shapes[handle] = {"points": shape.points, "triangles": shape.triangles}
    rigged.settings.stored = replace(rigged.built.stored, shapes=shapes).to_text()
    rigged.obj.update_tag()


def remove(obj: Object) -> None:
    """Takes the rig and its properties away. Its keys stay in the file."""
    settings = settings_of(obj)
    try:
        rigged = Rigged(obj)
        _follow_renames(obj, rigged.built.names)
        rigged.release_bones(rigged.owned_bones - rigged.keyed_bones)
        for part in rigged.parts.values():
            for field in part.fields.values():
                obj.pop(field.prop, None)
    except Refusal:
        # There is no telling which bones a rig that cannot be read has posed.
        for bone in obj.pose.bones:
            bone.matrix_basis = Matrix.Identity(4)
    if settings.enabled and settings.base_action:
        _keep_action(obj)
        curves.assign(obj, settings.base_action, settings.base_slot)
    obj.property_unset("flexor")
    obj.update_tag(refresh={"OBJECT", "TIME"})


def _keep_action(obj: Object) -> Action | None:
    return keep(obj.animation_data.action if obj.animation_data else None)


def keep(action: Any) -> Any:
    """Keeps an action in the file. Blender drops one that nothing uses when it saves."""
    if action and not action.library:
        action.use_fake_user = True
    return action
