"""Skeletons in the stand-in's scene. Matrices here are NumPy's, laid out as Maya's are."""

import re

import numpy as np
from maya import _graph, cmds
from scipy.spatial.transform import Rotation


def world(node):
    return np.reshape(cmds.getAttr(f"{node}.worldMatrix[0]"), (4, 4))


def place(node):
    return world(node)[3, :3]


def moved(degrees=(0, 0, 0), by=(0, 0, 0), scale=1.0):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix().T * scale
    matrix[3, :3] = by
    return matrix


def set_matrix(plug, matrix):
    cmds.setAttr(plug, matrix.flatten().tolist(), type="matrix")


def carry(node, to):
    """Puts a node at a world matrix without touching its channels."""
    plug = f"{node}.offsetParentMatrix"
    local = np.reshape(cmds.getAttr(f"{node}.matrix"), (4, 4))
    above = np.linalg.inv(local @ np.reshape(cmds.getAttr(plug), (4, 4))) @ world(node)
    set_matrix(plug, np.linalg.inv(local) @ to @ np.linalg.inv(above))


def joint(name, parent, at, random=None, compensates=True):
    """A joint at a point in the world. With `random`, all that orients it is arbitrary."""
    path = cmds.createNode("joint", name=name, parent=parent)
    if parent and _graph.find(parent).kind == "joint":
        cmds.connectAttr(f"{parent}.scale", f"{path}.inverseScale")
    cmds.setAttr(f"{path}.segmentScaleCompensate", compensates)
    if random:
        for angles in ("rotate", "rotateAxis", "jointOrient"):
            cmds.setAttr(f"{path}.{angles}", *random.uniform(-170, 170, 3))
        cmds.setAttr(f"{path}.rotateOrder", int(random.integers(6)))
        set_matrix(f"{path}.offsetParentMatrix", moved(*random.uniform(-40, 40, (2, 3))))
    above = np.reshape(cmds.getAttr(f"{path}.offsetParentMatrix"), (4, 4))
    above = above @ world(parent) if parent else above
    cmds.setAttr(f"{path}.translate", *([*at, 1] @ np.linalg.inv(above))[:3])
    return path


ARM = {
    "chest": (0, 140, 0),
    "shoulder": (20, 140, 0),
    "elbow": (50, 140, -4),
    "wrist": (75, 140, 0),
}


def arm_joints(parent=None, **how):
    for name, at in ARM.items():
        parent = joint(name, parent, at, **how)


def arm(parent=None, mix="synced", **how):
    """Builds an arm, and gives its shape."""
    arm_joints(parent, **how)
    return cmds.flexorBuild("shoulder", "elbow", "wrist", name="arm.L", mixing=mix)[0]


def character(skeleton, to_maya, parent=None, **how):
    """Joints for a Flexor skeleton, and their paths in its order."""
    paths, matrices = {None: parent}, skeleton.model_matrices()

    def add(bone):
        if bone not in paths:
            above, name = add(skeleton.parents[bone]), re.sub(r"\W", "_", skeleton.names[bone])
            paths[bone] = joint(name, above, (np.transpose(matrices[bone]) @ to_maya)[3, :3], **how)
        return paths[bone]

    return [add(bone) for bone in range(len(skeleton))]


def snapshot(maya):
    """All that a user could lose."""
    return (
        {node.path: (world(node.path).round(6).tolist(), node.keys) for node in maya.nodes},
        dict(maya.sources),
        len(maya.done),
    )
