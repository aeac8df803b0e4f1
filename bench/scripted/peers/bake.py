"""Blender's IK constraints, baked with visual keying. Only the bake is timed.

Blender is given as little as will do: no mesh, no constraint for a twist bone, and curves only for
the location and rotation of the bones that move.
"""

from time import perf_counter
from typing import Any

import bpy
from bpy_extras import anim_utils
from mathutils import Matrix, Quaternion, Vector
from serve import Problem, Round, serve

OPTIONS = anim_utils.BakeOptions(
    only_selected=True,
    do_pose=True,
    do_object=False,
    do_visual_keying=True,
    do_constraint_clear=False,
    do_parents_clear=False,
    do_clean=False,
    do_location=True,
    do_rotation=True,
    do_scale=False,
    do_bbone=False,
    do_custom_props=False,
)


def build_armature(problem: Problem) -> Any:
    """Bones are named by their index. Each limb has a goal and a pole, named after its end."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    armature = bpy.data.objects.new("figure", bpy.data.armatures.new("figure"))
    bpy.context.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")

    def add(name: str, head: Any, parent: Any = None) -> Any:
        bone = armature.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = head, head + Vector((0, 0.1, 0)), parent
        return bone

    bones: list[Any] = []
    for index, bone in enumerate(problem["bones"]):
        parent = None if bone["parent"] is None else bones[bone["parent"]]
        origin = parent.head if parent else Vector()
        bones.append(add(str(index), origin + Vector(bone["translation"]), parent))
    for limb in problem["limbs"]:
        upper, lower, end = (bones[index] for index in limb["bones"])
        upper.tail, lower.tail = lower.head, end.head
        add(f"goal {end.name}", end.head)
        add(f"pole {end.name}", Vector())
    bpy.ops.object.mode_set(mode="POSE")
    return armature


def pole_angle(upper: Any, lower: Any) -> float:
    """From the upper bone's X axis round to the way that the limb is bent at rest."""
    line = (lower.tail - upper.head).normalized()
    bend, side = (way - way.project(line) for way in (lower.head - upper.head, upper.x_axis))
    angle: float = bend.angle(side)
    return angle if bend.cross(side).dot(line) > 0 else -angle


def key(bone: Any, frame: int, position: list[float], turn: list[float] | None = None) -> None:
    x, y, z, w = turn or [0, 0, 0, 1]
    place = Matrix.LocRotScale(position, Quaternion((w, x, y, z)), None)
    bone.matrix_basis = bone.bone.matrix_local.inverted() @ place
    bone.keyframe_insert("location", frame=frame)
    if turn:
        bone.keyframe_insert("rotation_quaternion", frame=frame)


def rig_and_key(armature: Any, problem: Problem) -> None:
    bones = armature.pose.bones
    for limb in problem["limbs"]:
        upper, lower, end = (bones[str(index)] for index in limb["bones"])
        goal, pole = bones[f"goal {end.name}"], bones[f"pole {end.name}"]
        solver = lower.constraints.new("IK")
        solver.target, solver.subtarget = armature, goal.name
        solver.pole_target, solver.pole_subtarget = armature, pole.name
        solver.chain_count, solver.pole_angle = 2, pole_angle(upper, lower)
        follower = end.constraints.new("COPY_ROTATION")
        follower.target, follower.subtarget = armature, goal.name
        for each in limb["keys"]:
            key(goal, each["frame"], each["position"], each["turn"])
            key(pole, each["frame"], each["pole"])
    for each in problem["hips"]["keys"]:
        key(bones[str(problem["hips"]["bones"][0])], each["frame"], each["position"], each["turn"])
    for curve in armature.animation_data.action.fcurves:
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"
    moving = {str(bone) for part in [problem["hips"], *problem["limbs"]] for bone in part["bones"]}
    for bone in armature.data.bones:
        bone.select = bone.name in moving


def play(armature: Any, problem: Problem) -> list[Any]:
    """Every bone's position on each frame, from the action alone."""
    bones = [armature.pose.bones[str(index)] for index in range(len(problem["bones"]))]
    constraints = [constraint for bone in bones for constraint in bone.constraints]
    for constraint in constraints:
        constraint.mute = True
    frames = []
    for frame in range(problem["frames"]):
        bpy.context.scene.frame_set(frame)
        frames.append([tuple(bone.head) for bone in bones])
    for constraint in constraints:
        constraint.mute = False
    return frames


def prepare(problem: Problem) -> Round:
    armature = build_armature(problem)
    rig_and_key(armature, problem)
    animation, frames = armature.animation_data, range(problem["frames"])
    keyed, slot = animation.action, animation.action_slot

    def run(results: list[Any] | None) -> float:
        start = perf_counter()
        baked = anim_utils.bake_action(armature, action=None, frames=frames, bake_options=OPTIONS)
        elapsed = perf_counter() - start
        if results is not None:
            results.extend(play(armature, problem))
        animation.action, animation.action_slot = keyed, slot
        bpy.data.actions.remove(baked)
        for bone in armature.pose.bones:
            bone.matrix_basis = Matrix()
        bpy.context.view_layer.update()
        return elapsed

    return run


serve(prepare)
