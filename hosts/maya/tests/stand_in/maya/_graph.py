"""Nodes, values, connections and keys."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
from scipy.spatial.transform import Rotation

IDENTITY = tuple(np.eye(4).flat)
ORDERS = ("xyz", "yzx", "zxy", "xzy", "yxz", "zyx")
# Some of what a locator inherits, by short name.
INHERITED = {"m", "pm", "wm", "v", "c", "lp", "los", "wp", "io", "tmp", "center", "template"}


@dataclass(eq=False)
class Attribute:
    name: str
    kind: str
    default: object = 0.0
    children: tuple = ()
    parent: object = None
    array: bool = False
    keyable: bool = False
    writable: bool = True
    storable: bool = True
    usesArrayDataBuilder: bool = False
    minimum: float = -np.inf
    maximum: float = np.inf
    affected_by: list = field(default_factory=list)


def triple(name, kind, default=0.0, keyable=False):
    children = tuple(Attribute(name + axis, kind, default, keyable=keyable) for axis in "XYZ")
    return compound(name, children)


def compound(name, children):
    whole = Attribute(name, "compound", children=children)
    for child in children:
        child.parent = whole
    return whole


def table(*attributes):
    return {one.name: one for whole in attributes for one in (whole, *whole.children)}


DAG = table(
    Attribute("matrix", "matrix", writable=False),
    Attribute("worldMatrix", "matrix", array=True, writable=False),
    Attribute("visibility", "bool", True),
    Attribute("intermediateObject", "bool", False),
)
TRANSFORM = DAG | table(
    triple("translate", "distance", keyable=True),
    triple("rotate", "angle", keyable=True),
    triple("scale", "double", 1.0, keyable=True),
    triple("rotateAxis", "angle"),
    Attribute("visibility", "bool", True, keyable=True),
    Attribute("rotateOrder", "enum", 0),
    Attribute("inheritsTransform", "bool", True),
    Attribute("offsetParentMatrix", "matrix", IDENTITY),
)
JOINT = TRANSFORM | table(
    triple("jointOrient", "angle"),
    triple("inverseScale", "double", 1.0),
    Attribute("segmentScaleCompensate", "bool", True),
)
LOCATOR = DAG | table(triple("localPosition", "distance"), triple("localScale", "double", 1.0))
UTILITY = table(triple("input", "distance"), triple("output", "double", 1.0))

maya = SimpleNamespace(
    types={"transform": TRANSFORM, "joint": JOINT, "mesh": DAG, "utility": UTILITY},
    creators={},
    commands={},
    overrides={},
    plugins={},
    contexts={},
    context="selectSuperContext",
    batch=False,
)


def new_scene():
    vars(maya).update(nodes=[], sources={}, selection=[], time=1, done=[], undone=[], known={})
    vars(maya).update(messages=[], up="y", auto_key=False, sizes={"distance": 1.0})
    maya.sizes["angle"] = np.radians(1)


new_scene()


def euler(angles, order=0):
    """As a matrix for row vectors. SciPy's lower-case orders turn about fixed axes in turn."""
    letters = ORDERS[order]
    return Rotation.from_euler(letters, [angles["xyz".index(a)] for a in letters]).as_matrix().T


class Node:
    def __init__(self, kind, name, parent=None):
        self.kind, self.name, self.parent = kind, name, parent
        self.values, self.keys, self.flags, self.computed = {}, {}, {}, {}
        self.attributes = maya.types[kind]
        self.user = maya.creators[kind]() if kind in maya.creators else None
        if self.user:
            self.user.node = self

    @property
    def path(self):
        return f"{self.parent.path if self.parent else ''}|{self.name}"

    def hasFn(self, kind):
        assert kind == "dag"
        return self.kind != "utility"

    def get(self, name, index=None):
        key = (self, name, index)
        if key not in maya.known:
            maya.known[key] = None
            try:
                value = self._evaluate(self.attributes[name], index)
            finally:
                maya.known.pop(key, None)
            maya.known[key] = value
        assert maya.known[key] is not None, f"a cycle through {self.path}.{name}"
        return maya.known[key]

    def set(self, name, index, value):
        attribute = self.attributes[name]
        if not attribute.writable or not self.is_settable(name, index):
            raise RuntimeError(f"{self.path}.{name} is locked or connected")
        self.values[name, index] = value
        maya.known.clear()

    def is_settable(self, name, index=None):
        return not self.flags.get((name, "locked")) and self.source(name, index) is None

    def source(self, name, index):
        """What drives a plug, directly or through its parent."""
        whole = self.attributes[name].parent
        if whole and (above := maya.sources.get((self, whole.name, index))):
            child = above[0].attributes[above[1]].children["XYZ".index(name[-1])]
            return above[0], child.name, above[2]
        return maya.sources.get((self, name, index))

    def indices(self, name):
        held = [index for own, index in self.values if own == name]
        held += [index for node, own, index in maya.sources if (node, own) == (self, name)]
        return sorted(set(held))

    def _evaluate(self, attribute, index):
        name = attribute.name
        if source := self.source(name, index):
            # As in Maya, a plug keeps its last value when its connection is broken.
            self.values[name, index] = source[0].get(*source[1:])
        if attribute.children:
            return tuple(self.get(child.name, index) for child in attribute.children)
        if name in ("matrix", "worldMatrix"):
            return tuple((self._local() if name == "matrix" else self._world()).flat)
        if not attribute.writable:
            self._compute(attribute, index)
        if name in self.keys and (name, index) not in self.values:
            times, values = zip(*sorted(self.keys[name].items()), strict=True)
            if attribute.kind == "enum":
                return values[max(np.searchsorted(times, maya.time, "right") - 1, 0)]
            return float(np.interp(maya.time, times, values))
        return self.values.get((name, index), attribute.default)

    def _compute(self, attribute, index):
        """Only when an input that is declared to affect it has changed."""
        from .api.OpenMaya import MDataBlock, MPlug

        whole = attribute.parent or attribute
        inputs = [
            (at, self.get(one.name, at))
            for one in whole.affected_by
            for at in (self.indices(one.name) if one.array else [None])
        ]
        if self.computed.get(whole.name) != inputs:
            block = MDataBlock(self)
            assert self.user.compute(MPlug(self, attribute, index), block) is not None
            assert whole.name in block.cleaned
            self.computed[whole.name] = inputs

    def _local(self):
        matrix = np.eye(4)
        if "translate" in self.attributes:
            axes = np.diag(self.get("scale")) @ euler(self.get("rotateAxis"))
            axes = axes @ euler(self.get("rotate"), self.get("rotateOrder"))
            if self.kind == "joint":
                axes = axes @ euler(self.get("jointOrient"))
                if self.get("segmentScaleCompensate"):
                    axes = axes / np.array(self.get("inverseScale"))
            matrix[:3, :3], matrix[3, :3] = axes, self.get("translate")
        return matrix

    def _world(self):
        matrix, is_transform = self._local(), "translate" in self.attributes
        if is_transform:
            matrix = matrix @ np.reshape(self.get("offsetParentMatrix"), (4, 4))
        if self.parent and (not is_transform or self.get("inheritsTransform")):
            matrix = matrix @ np.reshape(self.parent.get("worldMatrix", 0), (4, 4))
        return matrix


def matching(name):
    tail = name if name.startswith("|") else f"|{name}"
    if name.startswith("|"):
        return [node for node in maya.nodes if node.path == name]
    return [node for node in maya.nodes if node.path.endswith(tail)]


def find(name):
    found = matching(name)
    if len(found) != 1:
        raise RuntimeError(f"{len(found)} objects match {name!r}")
    return found[0]


def plug(text):
    node, name = text.split(".")
    name, _, index = name.rstrip("]").partition("[")
    return find(node), name, int(index) if index else None


def connect(source, destination):
    def kinds(node, name, index):
        attribute = node.attributes[name]
        assert attribute.array == (index is not None)
        return [one.kind for one in attribute.children or [attribute]]

    assert kinds(*source) == kinds(*destination), "this would need a conversion node"
    assert destination not in maya.sources
    maya.sources[destination] = source
    maya.known.clear()


def set_key(node, name):
    node.keys[name] = {**node.keys.get(name, {}), maya.time: node.get(name)}
