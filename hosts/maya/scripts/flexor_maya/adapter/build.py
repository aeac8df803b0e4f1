"""`flexorBuild`: limbs from the selected joints."""

import re
from dataclasses import replace
from typing import ClassVar

from maya import cmds
from maya.api import OpenMaya as om

from ..logic import attributes, matrices
from ..logic.joint import Joint
from ..logic.limb import rest_of
from ..logic.matrices import IDENTITY, Matrix
from ..logic.plan import Plan, Planner
from . import plugs
from .command import Command, Flags, text_of
from .plugs import NODE_TYPE, Node, matrix_data, parent_of

OUTPUT_OF = {"translate": "outTranslate", "rotate": "outRotate", "scale": "outScale"}
CHANNELS = [channel + axis for channel in OUTPUT_OF for axis in "XYZ"]


class Build(Command):
    NAME = "flexorBuild"
    FLAGS: ClassVar = {"name": ("n", (str,)), "mixing": ("mix", (str,)), "rigFile": ("rf", (str,))}

    def run(self, nodes: list[str], flags: Flags) -> None:
        chosen = plugs.paths(nodes, "joint")
        if not chosen:
            raise ValueError("select the top joint of a skeleton, or the joints of one limb")
        paths = _skeleton_of(chosen)
        planner = Planner(
            [_read_joint(path, paths) for path in paths],
            [_world(path) for path in paths],
            (0, 0, 1) if cmds.upAxis(query=True, axis=True) == "z" else (0, 1, 0),
            text_of(flags, "rigFile"),
        )
        selected = [paths.index(path) for path in chosen]
        plans = planner.plans(selected, text_of(flags, "name"), text_of(flags, "mixing"))
        shapes = [self._build(plan, paths).path for plan in plans]
        # S keys what is selected but not the shapes under it, so select the shapes themselves.
        self.modifier.commandToExecute("select -replace " + " ".join(f'"{s}"' for s in shapes))
        self.commit()
        for warning in planner.warnings:
            om.MGlobal.displayWarning(warning)
        self.clearResult()
        for shape in shapes:
            self.appendToResult(shape)

    def _build(self, plan: Plan, paths: list[str]) -> Node:
        driven = [Node(paths[index]) for index in plan.joints[: plan.setup.driven]]
        for joint in driven:
            _check_free(joint)
        shape = self._create(re.sub(r"\W|^(?=\d)", "_", plan.setup.name, flags=re.ASCII) + "_limb")
        parent = parent_of(driven[0].path)
        world = parent_of(paths[0]) if plan.world is None else paths[plan.world]
        # The first joint's parent may be a plain transform, and may move.
        first = replace(plan.setup.joints[0], offset=_offset(driven[0].path, parent))
        setup = replace(plan.setup, joints=(first, *plan.setup.joints[1:]))

        # A new node keeps its values through undo and redo, so they need no modifier.
        shape.plug("setup").setString(setup.to_text())
        for at, index in enumerate(plan.joints):
            shape.plug("restMatrix", at).setMObject(matrix_data(_world(paths[index])))
        shape.plug("parentRestMatrix").setMObject(matrix_data(_world(parent)))
        shape.plug("spaceRestMatrix", attributes.WORLD).setMObject(matrix_data(_world(world)))
        component = rest_of(plugs.read_inputs(shape)).limb.component
        defaults = {channel.name: channel.default for channel in component.channels}
        for name, value in attributes.from_channels(defaults).items():
            shape.plug(name).setDouble(value)
            shape.plug(name).isKeyable = True
        if component.default_space == "world":
            shape.plug("space").setShort(attributes.WORLD)

        # The joint's own parentMatrix would make a cycle between it and the shape.
        connect = self.modifier.connect
        if parent:
            connect(Node(parent).plug("worldMatrix", 0), shape.plug("parentWorldMatrix"))
        if first.compensates:
            connect(Node(parent).plug("scale"), shape.plug("parentScale"))
        if world:
            connect(Node(world).plug("worldMatrix", 0), shape.plug("spaceMatrix", attributes.WORLD))
        for at, joint in enumerate(driven):
            for name in CHANNELS:
                # Undo then puts the value back, once it has broken the connection.
                self.modifier.newPlugValueDouble(joint.plug(name), joint.number(name))
            for channel, output in OUTPUT_OF.items():
                connect(shape.plug(output, at), joint.plug(channel))
        self.commit()
        return shape

    def _create(self, name: str) -> Node:
        """The shape draws in the world, so its transform stays at the origin."""
        created = self.modifier.createNode("transform")
        created_shape = self.modifier.createNode(NODE_TYPE, created)
        self.modifier.renameNode(created, name)
        self.modifier.renameNode(created_shape, f"{name}Shape")
        self.commit()
        transform, shape = Node(created), Node(created_shape)
        transform.plug("inheritsTransform").setBool(False)
        for channel in CHANNELS:
            transform.plug(channel).isKeyable = False
            transform.plug(channel).isLocked = True
        transform.plug("visibility").isKeyable = False
        transform.plug("visibility").isChannelBox = True
        for inherited in ("localPosition", "localScale"):
            for axis in "XYZ":
                shape.plug(inherited + axis).isKeyable = False
                shape.plug(inherited + axis).isChannelBox = False
        return shape


def _skeleton_of(chosen: list[str]) -> list[str]:
    """Every joint of the skeleton that these are in, parents first."""
    steps = chosen[0].split("|")
    top = min(plugs.paths(("|".join(steps[: n + 1]) for n in range(1, len(steps))), "joint"))
    paths = [top, *sorted(plugs.below(top, "joint"))]
    if strays := [path for path in chosen if path not in paths]:
        raise ValueError(f"{strays[0]} and {chosen[0]} are in different skeletons")
    return paths


def _world(path: str) -> Matrix:
    if not path:
        return IDENTITY
    world = Node(path).matrix("worldMatrix", 0)
    if not matrices.is_invertible(world):
        raise ValueError(f"{path} is scaled to nothing")
    return world


def _read_joint(path: str, paths: list[str]) -> Joint:
    joint, parent = Node(path), parent_of(path)
    above = parent
    while above and above not in paths:
        above = parent_of(above)
    undoes = joint.plug("segmentScaleCompensate").asBool()
    source = joint.plug("inverseScale").source()
    is_parents = bool(parent) and not source.isNull and source.node() == Node(parent).object
    return Joint(
        name=re.split("[|:]", path)[-1],
        parent=paths.index(above) if above else None,
        rotate=joint.vector("rotate"),
        scale=joint.vector("scale"),
        rotate_order=joint.choice("rotateOrder"),
        rotate_axis=joint.vector("rotateAxis"),
        joint_orient=joint.vector("jointOrient"),
        inverse_scale=joint.vector("inverseScale") if undoes else (1.0, 1.0, 1.0),
        compensates=undoes and is_parents,
        offset=_offset(path, above),
    )


def _offset(path: str, above: str) -> Matrix:
    """All that lies between a joint's own matrix and the world matrix of a node above it."""
    world, local = _world(path), Node(path).matrix("matrix")
    return matrices.product(matrices.inverse(local), world, matrices.inverse(_world(above)))


def _check_free(joint: Node) -> None:
    for name in (*OUTPUT_OF, *CHANNELS):
        if joint.plug(name).isLocked or joint.plug(name).isDestination:
            raise ValueError(f"{joint.path}.{name} is locked, keyed or driven")
    if joint.plug("offsetParentMatrix").isDestination:
        raise ValueError(f"{joint.path}.offsetParentMatrix is driven")
    if not joint.plug("inheritsTransform").asBool():
        raise ValueError(f"{joint.path}.inheritsTransform is off")
