"""`flexorEdit`: the one command through which a pose changes."""

from dataclasses import asdict, replace
from typing import ClassVar

import flexor
from maya import cmds
from maya.api import OpenMaya as om

from ..logic import attributes, request
from ..logic.limb import Instant
from ..logic.setup import meshes_from_text, meshes_to_text
from . import plugs
from .command import Command, Flags, existing, text_of
from .plugs import NODE_TYPE, Node


class Edit(Command):
    NAME = "flexorEdit"
    FLAGS: ClassVar = {
        "handle": ("hd", (str,)),
        "moveTo": ("mt", (float,) * 3),
        "moveBy": ("mb", (float,) * 3),
        "rotateBy": ("rb", (float,) * 4),
        "scaleBy": ("sb", (float,) * 3),
        "setValue": ("sv", (str, float)),
        "space": ("sp", (str,)),
        "follow": ("fo", (str,)),
        "reset": ("rs", ()),
        "controlMesh": ("cm", (str,)),
        "keyPose": ("k", ()),
    }

    def run(self, nodes: list[str], flags: Flags) -> None:
        operations = [flag for flag in flags if flag not in ("handle", "keyPose")]
        if len(operations) > 1:
            raise ValueError(f"-{operations[0]} and -{operations[1]} need a command each")
        if not flags:
            raise ValueError(f"give one of -{', -'.join(self.FLAGS)}")
        under = [shape for node in nodes for shape in plugs.below(node, NODE_TYPE)]
        shapes = dict.fromkeys(plugs.paths(nodes, NODE_TYPE) + under)
        if not shapes:
            raise ValueError("name or select a limb")
        for shape in shapes:
            self._edit(Node(shape), next(iter(operations), "keyPose"), flags)
        self.commit()

    def _edit(self, shape: Node, operation: str, flags: Flags) -> None:
        instant = Instant(plugs.read_inputs(shape))
        handle = text_of(flags, "handle") or shape.text("activeHandle")
        if "handle" in flags:
            handle = request.handle_name(instant.path_of(handle))
            self.modifier.newPlugValueString(shape.plug("activeHandle"), handle)
        changes: dict[str, float] = {}
        if operation == "controlMesh":
            self._store_mesh(shape, instant, handle, text_of(flags, operation))
        elif operation == "space":
            changes = _switch(instant, request.space_index(text_of(flags, operation)))
        elif operation == "follow":
            changes = self._follow(shape, instant, existing(text_of(flags, operation)))
        elif operation in flags:
            units = plugs.working_units()
            edit = request.edit_for(instant, handle, operation, flags[operation], units)
            changes, warnings = instant.edited(edit)
            for warning in warnings:
                om.MGlobal.displayWarning(request.in_words(warning, units))

        shape.check_settable(changes)
        for name, value in changes.items():
            if name == "space":
                self.modifier.newPlugValueShort(shape.plug(name), int(value))
            else:
                self.modifier.newPlugValueDouble(shape.plug(name), value)
        if "keyPose" in flags or (changes and _keys_itself(shape)):
            keyed = instant.keyed_with(None if "keyPose" in flags else changes)
            quoted = [f'"{shape.path}.{name}"' for name in keyed if shape.is_settable(name)]
            if quoted:
                self.modifier.commandToExecute("setKeyframe " + " ".join(quoted))

    def _follow(self, shape: Node, instant: Instant, path: str) -> dict[str, float]:
        """Switches to the space that a node is, and adds it if it is new."""
        if not plugs.paths([path], "transform"):
            raise ValueError(f"{path} is no transform")
        driven = shape.plug("outTranslate", 0).destinations()
        for at in range(len(driven)):
            node = driven[at].node()
            if node.hasFn(om.MFn.kDagNode) and f"{path}|".startswith(f"{Node(node).path}|"):
                raise ValueError(f"{path} moves with the limb, so the limb cannot follow it")
        leader, inputs = Node(path), instant.inputs
        for index in inputs.spaces:
            source = shape.plug("spaceMatrix", index).source()
            if index != attributes.PARENT and not source.isNull and source.node() == leader.object:
                return _switch(instant, index)
        index = max([attributes.WORLD, *inputs.spaces, *inputs.space_rests]) + 1
        if index >= len(attributes.SPACES):
            raise ValueError(f"{shape.path} has all the spaces that it can hold")
        world = leader.matrix("worldMatrix", 0)
        self.modifier.newPlugValue(shape.plug("spaceRestMatrix", index), plugs.matrix_data(world))
        self.modifier.connect(leader.plug("worldMatrix", 0), shape.plug("spaceMatrix", index))
        rests, spaces = {**inputs.space_rests, index: world}, {**inputs.spaces, index: world}
        return _switch(Instant(replace(inputs, space_rests=rests, spaces=spaces)), index)

    def _store_mesh(self, shape: Node, instant: Instant, handle: str, mesh: str) -> None:
        """An empty name brings back the default shape."""
        path, meshes = instant.path_of(handle), meshes_from_text(instant.inputs.meshes)
        meshes.pop(request.handle_name(path), None)
        if mesh:
            node = existing(mesh)
            found = plugs.paths([node], "mesh") + plugs.below(node, "mesh")
            found = [one for one in found if not Node(one).plug("intermediateObject").asBool()]
            if len(found) != 1:
                raise ValueError(f"{node} has {len(found)} meshes, not one")
            functions = om.MFnMesh(om.MSelectionList().add(found[0]).getDagPath(0))
            points = [(at.x, at.y, at.z) for at in functions.getPoints(om.MSpace.kWorld)]
            corners = list(functions.getTriangles()[1])
            triangles = [corners[at : at + 3] for at in range(0, len(corners), 3)]
            stored = flexor.Shape.from_mesh(points, triangles, instant.posed.handle(path))
            meshes[request.handle_name(path)] = asdict(stored)
        self.modifier.newPlugValueString(shape.plug("controlMeshes"), meshes_to_text(meshes))


def _switch(instant: Instant, space: int) -> dict[str, float]:
    return {} if space == instant.inputs.space else {**instant.respaced(space), "space": space}


def _keys_itself(shape: Node) -> bool:
    """Auto Key would key only what changed, and later keys would then part FK from IK here."""
    is_on = cmds.autoKeyframe(query=True, state=True)
    return bool(is_on and cmds.keyframe(shape.path, query=True, keyframeCount=True))
