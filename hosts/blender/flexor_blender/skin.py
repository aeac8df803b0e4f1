"""Blender's meshes as Flexor takes them."""

from collections.abc import Iterator
from typing import Any

import bpy
import flexor
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from .bones import bones_of


def geometry_of(mesh: Any, matrix: Matrix) -> tuple[Any, Any]:
    """A mesh's vertices, through a matrix, and its triangles."""
    points = np.empty(3 * len(mesh.vertices), np.float32)
    mesh.vertices.foreach_get("co", points)
    mesh.calc_loop_triangles()
    triangles = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("vertices", triangles)
    rows = np.array(matrix)
    points = points.reshape(-1, 3) @ rows[:3, :3].T + rows[:3, 3]
    return points.tolist(), triangles.reshape(-1, 3).tolist()


def skins_of(armature: Object, to_rig: Matrix) -> Iterator[flexor.Mesh]:
    """The meshes that it deforms. Their weights tell limbs from controls, and give feet soles."""
    deforming = {bone.name: at for at, bone in enumerate(bones_of(armature)) if bone.use_deform}
    from_world = to_rig @ armature.matrix_world.inverted()
    for obj in bpy.data.objects:
        modifiers: Any = obj.modifiers
        if obj.type != "MESH" or not any(
            modifier.type == "ARMATURE" and modifier.object == armature for modifier in modifiers
        ):
            continue
        mesh: Any = obj.data
        groups = obj.vertex_groups
        bone_of = {own.index: deforming[own.name] for own in groups if own.name in deforming}
        pulls = [[own for own in vertex.groups if own.group in bone_of] for vertex in mesh.vertices]
        points, triangles = geometry_of(mesh, from_world @ obj.matrix_world)
        yield flexor.Mesh(
            points=points,
            triangles=triangles,
            bones=[[bone_of[own.group] for own in vertex] for vertex in pulls],
            weights=[[own.weight for own in vertex] for vertex in pulls],
        )
