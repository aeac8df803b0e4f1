"""Reading and writing a node's attributes from outside `compute`."""

from collections.abc import Iterable
from typing import Protocol

from maya import cmds
from maya.api import OpenMaya as om

from ..logic import attributes
from ..logic.limb import Inputs
from ..logic.matrices import Matrix, Vector
from ..logic.request import Units

NODE_TYPE = "flexorLimb"


class Values(Protocol):
    """A node's attributes by name, in internal units."""

    def text(self, name: str) -> str: ...
    def number(self, name: str) -> float: ...
    def choice(self, name: str) -> int: ...
    def vector(self, name: str) -> Vector: ...
    def matrix(self, name: str) -> Matrix: ...
    def matrices(self, name: str) -> dict[int, Matrix]: ...


def read_inputs(values: Values) -> Inputs:
    return Inputs(
        setup=values.text("setup"),
        meshes=values.text("controlMeshes"),
        rest=values.matrices("restMatrix"),
        parent_rest=values.matrix("parentRestMatrix"),
        parent=values.matrix("parentWorldMatrix"),
        parent_scale=values.vector("parentScale"),
        space=values.choice("space"),
        space_rests=values.matrices("spaceRestMatrix"),
        spaces=values.matrices("spaceMatrix"),
        pose={name: values.number(name) for name in attributes.BY_NAME},
    )


class Node:
    """A node of the DAG."""

    def __init__(self, node: om.MObject | str) -> None:
        if isinstance(node, str):
            node = om.MSelectionList().add(node).getDependNode(0)
        self.object = node
        self._functions = om.MFnDagNode(node)

    @property
    def path(self) -> str:
        return str(self._functions.fullPathName())

    def plug(self, name: str, index: int | None = None) -> om.MPlug:
        plug: om.MPlug = self._functions.findPlug(name, False)
        return plug if index is None else plug.elementByLogicalIndex(index)

    def text(self, name: str) -> str:
        return str(self.plug(name).asString())

    def number(self, name: str) -> float:
        return float(self.plug(name).asDouble())

    def choice(self, name: str) -> int:
        return int(self.plug(name).asShort())

    def vector(self, name: str) -> Vector:
        return tuple(self.number(name + axis) for axis in "XYZ")

    def matrix(self, name: str, index: int | None = None) -> Matrix:
        return numbers_of(om.MFnMatrixData(self.plug(name, index).asMObject()).matrix())

    def matrices(self, name: str) -> dict[int, Matrix]:
        indices = self.plug(name).getExistingArrayAttributeIndices()
        return {indices[at]: self.matrix(name, indices[at]) for at in range(len(indices))}

    def is_settable(self, name: str) -> bool:
        """Whether it is unlocked, and driven by nothing but keys."""
        return bool(cmds.getAttr(f"{self.path}.{name}", settable=True))

    def check_settable(self, names: Iterable[str]) -> None:
        for name in names:
            if not self.is_settable(name):
                raise ValueError(f"{self.path}.{name} would change, but is locked or driven")


def numbers_of(matrix: om.MMatrix) -> Matrix:
    return tuple([matrix[index] for index in range(16)])


def matrix_data(matrix: Matrix) -> om.MObject:
    data: om.MObject = om.MFnMatrixData().create(om.MMatrix(matrix))
    return data


def working_units() -> Units:
    return Units(om.MDistance.uiToInternal(1.0), om.MAngle.uiToInternal(1.0))


def paths(names: Iterable[str], kind: str) -> list[str]:
    """The full paths of the nodes of a type among these."""
    names = list(names)
    # Given no names, `ls` would list the whole scene.
    return list(cmds.ls(*names, type=kind, long=True) or []) if names else []


def below(path: str, kind: str) -> list[str]:
    """The full paths of the nodes of a type at any depth under one."""
    return list(cmds.listRelatives(path, allDescendents=True, type=kind, fullPath=True) or [])


def selection() -> list[str]:
    return list(cmds.ls(selection=True, long=True) or [])


def parent_of(path: str) -> str:
    """Empty at the top of the scene."""
    return path.rpartition("|")[0]
