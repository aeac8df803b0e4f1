"""Fitting another figure's clip to the rig, and locking its feet. Each makes a new base action.

Flexor does both on a document, which is made here from the armature and then thrown away.
"""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
import flexor
import numpy as np
from bpy.types import Context, FCurve, Object, Scene
from mathutils import Matrix

from . import bake, curves, rigging
from .bones import Hierarchy, bones_of, check_scale, fields_for
from .built import skeleton_of
from .errors import Refusal
from .keys import Keys
from .rigged import Rigged, base_curves, is_live
from .skin import skins_of

# From Blender's axes to those of a file, in which Flexor looks for a figure.
TO_Y_UP = Matrix.Rotation(-math.pi / 2, 4, "X")
# A bone whose basis is this near the identity on every frame is left to the animator.
AT_REST = 1e-5


def fit_from_file(context: Context, obj: Object, path: str, clip: str) -> list[str]:
    """Fits a file's clip of this name, or with no name its first that moves."""
    try:
        source = flexor.Document.open(path)
    except OSError as error:
        raise Refusal(str(error)) from error
    if source.default_clip is None:
        raise Refusal(f'"{Path(path).name}" has no clip')
    return _fit(context, obj, source, clip or source.default_clip, clip or Path(path).stem)


def fit_from_armature(context: Context, obj: Object, other: Object) -> list[str]:
    """Fits what another armature is seen to do, with its constraints and its NLA strips."""
    frames = _frames_of([*curves.assigned(other), *(base_curves(other) if is_live(other) else ())])
    frames = frames or range(context.scene.frame_start, context.scene.frame_end + 1)
    places, bones = _played(context, other, frames)
    if is_live(other):
        built = Rigged(other).built
        hierarchy, skeleton = built.hierarchy, built.rig.skeleton
        from_world = hierarchy.to_rig @ places[0].inverted_safe()
    else:
        check_scale(other)
        from_world, at_rest = _stage(places)
        hierarchy = Hierarchy(other, from_world @ at_rest)
        skeleton = skeleton_of(bones_of(other).keys(), hierarchy)
    matrices = np.array(from_world) @ np.array(places)[:, np.newaxis] @ bones
    if np.ptp(matrices, axis=0).max() == 0:
        raise Refusal(f'"{other.name}" does not move. Give it an action, and do not disable it')

    poses = [skeleton.pose_from_matrices(own) for own in matrices]
    clip = flexor.Clip.from_poses(skeleton, poses, fps=_fps_of(context.scene))
    source = flexor.Document(skeleton, meshes=skins_of(other, hierarchy.to_rig), clips=[clip])
    if is_live(other):
        source.set_rig(built.rig)
    action = other.animation_data.action if other.animation_data else None
    return _fit(context, obj, source, 0, f"{action.name if action else other.name} Fitted")


def lock_feet(context: Context, obj: Object) -> list[str]:
    """Locks the feet of the base and the keys together, and makes the result the base."""
    rigged = _checked(obj)
    channels = {field.path for part in rigged.parts.values() for field in part.fields.values()}
    keyed = [curve for curve in curves.assigned(obj) if curve.data_path in channels]
    if sum(curve.data_path in channels for curve in curves.playing(obj)) > len(keyed):
        raise Refusal("NLA strips or drivers move the rig's channels. Mute them to lock the feet")
    frames = _frames_of([*base_curves(obj), *keyed])
    if not frames:
        raise Refusal("There is no motion to lock. Fit a clip, choose a base or key the rig first")

    keys = Keys(rigged)
    samples = (rigged.sample(keys.state(frame), frame) for frame in frames)
    poses = [sample.channels.evaluate(sample.base).pose for sample in samples]
    fps = _fps_of(context.scene)
    document = _document_of(
        rigged, [flexor.Clip.from_poses(rigged.built.rig.skeleton, poses, fps=fps)]
    )
    document.set_base(0)
    notes = document.lock_feet()
    if not any(document.keys(name) for name in rigged.parts):
        return notes

    old = rigged.settings.base_action or obj.animation_data.action
    notes += _make_base(context, rigged, document, frames.start, f"{old.name} Locked")
    if keyed:
        notes.append(
            f'The keys are in that too, and are kept in "{obj.animation_data.action.name}"'
        )
        rigging.copy_action(obj, f"{obj.name}Action")
        curves.remove_paths(obj, channels)
    for part in rigged.parts.values():
        part.write(obj, {name: field.default for name, field in part.fields.items()})
    return notes


def _fit(
    context: Context, obj: Object, source: flexor.Document, clip: str | int, name: str
) -> list[str]:
    rigged = _checked(obj)
    document = _document_of(rigged, [])
    notes = document.set_base(clip, source=source)
    return notes + _make_base(context, rigged, document, context.scene.frame_start, name)


def _checked(obj: Object) -> Rigged:
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        raise Refusal("Leave the NLA's tweak mode first")
    rigged = Rigged(obj)
    rigged.check_free()
    return rigged


def _fps_of(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def _frames_of(found: Iterable[FCurve]) -> range:
    """From the first key of any of the curves to the last. It is empty if that is under a frame."""
    ends = [end for curve in found if not curve.is_empty for end in curve.range()[:]]
    if not ends or round(max(ends)) == round(min(ends)):
        return range(0)
    return range(round(min(ends)), round(max(ends)) + 1)


def _played(context: Context, obj: Object, frames: range) -> tuple[list[Matrix], Any]:
    """On each frame, the object's matrix in the world, and each bone's in the object."""
    scene = context.scene
    now = scene.frame_current, scene.frame_subframe
    names = bones_of(obj).keys()
    places, bones = [], []
    try:
        for frame in frames:
            scene.frame_set(frame)
            shown = obj.evaluated_get(context.evaluated_depsgraph_get())
            places.append(shown.matrix_world.copy())
            bones.append(np.array([shown.pose.bones[name].matrix for name in names]))
    finally:
        scene.frame_set(now[0], subframe=now[1])
    return places, np.array(bones)


def _stage(places: list[Matrix]) -> tuple[Matrix, Matrix]:
    """From the world to where an armature starts, with Y up; and its object's matrix at rest.

    An object that moves may itself be the hips, as Blender makes it of some FBX files. It then
    starts in mid-stride and above the floor, so its rest is squared with the world's axes.
    """
    location, rotation, scale = places[0].decompose()
    origin, axes = location.copy(), rotation.to_matrix()
    if any(place != places[0] for place in places):
        origin.z = 0
        squared = np.rint(np.array(axes))
        if np.allclose(squared @ squared.T, np.identity(3)):
            axes = Matrix(squared.tolist())
    from_world = TO_Y_UP @ Matrix.Translation(-origin)
    return from_world, Matrix.LocRotScale(location, axes, scale)


def _document_of(rigged: Rigged, clips: list[flexor.Clip]) -> flexor.Document:
    built = rigged.built
    meshes = skins_of(rigged.obj, built.hierarchy.to_rig)
    document = flexor.Document(built.rig.skeleton, meshes=meshes, clips=clips)
    document.set_rig(built.rig)
    return document


def _make_base(
    context: Context, rigged: Rigged, document: flexor.Document, first: int, name: str
) -> list[str]:
    """Bakes the document to a new action that starts on a frame, and makes that the base."""
    obj, fps = rigged.obj, _fps_of(context.scene)
    baked = document.bake(flexor.BakeSettings(fps=fps))
    at_rest = [Matrix.Identity(4)] * len(rigged.bones)
    bases = []
    for frame in range(baked.frames):
        wanted = dict(enumerate(map(Matrix, baked.clip.pose(frame / fps).local_matrices())))
        bases.append(rigged.built.hierarchy.bases_of(rigged.bones, at_rest, wanted))
    strays = np.abs(np.array(bases) - np.identity(4)).max(axis=(0, 2, 3))
    moved = set(np.flatnonzero(strays > AT_REST).tolist()) - rigged.keyed_bones

    # Blender makes an action's curves through the object that has it.
    live, live_slot = (
        obj.animation_data.action if obj.animation_data else None,
        curves.slot_name(obj),
    )
    action = rigging.keep(bpy.data.actions.new(name))
    frames = range(first, first + baked.frames)
    curves.assign(obj, action)
    try:
        for index in sorted(moved | rigged.built.moved_bones):
            bone = rigged.pose_bones[index]
            bake.key_bone(obj, bone, frames, [fields_for(bone, own[index]) for own in bases])
        slot = curves.slot_name(obj)
    finally:
        curves.assign(obj, live, live_slot)
    rigging.keep(rigged.settings.base_action)
    rigged.settings.base_slot = slot
    rigged.settings.base_action = action
    obj.update_tag(refresh={"OBJECT", "TIME"})
    return [*baked.warnings, f'The base is now "{action.name}", frames {first} to {frames[-1]}']
