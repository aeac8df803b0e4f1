"""Usage: python converted.py OUTPUT FPS FILE...

Plays the last clip of each FBX or BVH file in Blender, and writes a line of JSON for each, as
node/converted.mjs prints. Blender prints things of its own, so the lines go to a file.
"""

import json
import sys
from pathlib import Path

import bpy

VERTICES_OF_A_MESH = 40


def y_up(point):
    return [point.x, point.z, -point.y]


def read_fbx(path):
    """Returns the scene's rate, and the last take's first and last frames."""
    bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    # Blender makes an action for each object and take, and starts on the first take.
    actions = sorted(bpy.data.actions, key=lambda action: action.session_uid)
    last_take = actions[-1].name.split("|", 1)[1]
    played = []
    for owner in [*bpy.data.objects, *bpy.data.shape_keys]:
        action = bpy.data.actions.get(f"{owner.name}|{last_take}"[:63])
        if owner.animation_data:
            owner.animation_data.action = action
        if action:
            owner.animation_data.action_slot = action.slots[0]
            played.append(action)
    render = bpy.context.scene.render
    return render.fps / render.fps_base, 0, max(action.frame_range[1] for action in played)


def read_bvh(path, fps):
    bpy.ops.import_anim.bvh(filepath=path)
    return fps, *bpy.data.actions[0].frame_range


def play(path, fps):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    rate, first, last = read_bvh(path, fps) if path.endswith(".bvh") else read_fbx(path)
    armatures = [one for one in bpy.data.objects if one.type == "ARMATURE"]
    joints = {}
    for frame in range(round((last - first) * fps / rate) + 1):
        whole, part = divmod(round(first + frame * rate / fps, 3), 1)
        bpy.context.scene.frame_set(int(whole), subframe=part)
        places = {one.name: one.matrix_world for one in bpy.data.objects if one.type == "EMPTY"}
        for armature in armatures:
            places |= {one.name: armature.matrix_world @ one.matrix for one in armature.pose.bones}
        for name, matrix in places.items():
            joints.setdefault(name, []).append(y_up(matrix.translation))

    vertices = []
    for one in bpy.data.objects:
        if one.type == "MESH" and not one.hide_viewport:
            posed = one.evaluated_get(bpy.context.evaluated_depsgraph_get())
            some = list(posed.data.vertices)[:: len(posed.data.vertices) // VERTICES_OF_A_MESH + 1]
            vertices += [y_up(posed.matrix_world @ vertex.co) for vertex in some]
    textures = sum(image.size[0] > 0 and bool(image.packed_file) for image in bpy.data.images)
    shapes = [block.name for keys in bpy.data.shape_keys for block in keys.key_blocks[1:]]
    return {"joints": joints, "vertices": vertices, "textures": textures, "shapes": shapes}


if __name__ == "__main__":
    output, fps, *files = sys.argv[1:]
    Path(output).write_text("".join(json.dumps(play(file, float(fps))) + "\n" for file in files))
