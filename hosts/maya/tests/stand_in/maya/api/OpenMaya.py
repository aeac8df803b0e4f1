import shlex
from types import SimpleNamespace

import numpy as np

from .. import _graph
from .._graph import maya
from ._plugin import *  # noqa: F403

MObject = MArgList = MDataHandle = object
MTypeId, MPointArray = int, list
MSpace = SimpleNamespace(kWorld=4)
MFn = SimpleNamespace(kDagNode="dag")
MGlobal = SimpleNamespace(
    displayError=lambda text: maya.messages.append(f"Error: {text}"),
    displayWarning=lambda text: maya.messages.append(f"Warning: {text}"),
    getActiveSelectionList=lambda: MSelectionList(maya.selection),
)


class MDistance(float):
    uiToInternal = staticmethod(lambda value: value * maya.sizes["distance"])


class MAngle(float):
    uiToInternal = staticmethod(lambda value: value * maya.sizes["angle"])


class MUserData:
    pass


class MColor(tuple):
    pass


class MPoint(tuple):
    x, y, z = (property(lambda self, axis=axis: self[axis]) for axis in range(3))


class MMatrix(tuple):
    def __init__(self, numbers):
        assert len(self) == 16


class MBoundingBox(list):
    expand = list.append


class MFnMatrixData:
    def __init__(self, data=None):
        self.matrix = lambda: MMatrix(data)

    def create(self, matrix):
        return tuple(matrix)


class MPlug:
    def __init__(self, node=None, attribute=None, index=None):
        self._node, self._attribute, self._index = node, attribute, index
        self.isNull, self.isChild = node is None, bool(attribute and attribute.parent)
        self.key = (node, attribute and attribute.name, index)

    def _flag(name):
        def write(self, value):
            self._node.flags[self.key[1], name] = value

        return property(lambda self: self._node.flags.get((self.key[1], name), False), write)

    isLocked, isKeyable, isChannelBox = _flag("locked"), _flag("keyable"), _flag("shown")

    def _reader(*kinds):
        def read(self):
            assert self._attribute.kind in kinds
            return self._node.get(*self.key[1:])

        return read

    def _writer(*kinds):
        def write(self, value):
            assert self._attribute.kind in kinds
            self._node.set(*self.key[1:], value)

        return write

    _NUMBERS = ("double", "angle", "distance")
    asDouble, setDouble = _reader(*_NUMBERS), _writer(*_NUMBERS)
    asString, setString = _reader("string"), _writer("string")
    asShort, setShort = _reader("enum"), _writer("enum")
    asBool, setBool = _reader("bool"), _writer("bool")
    asMObject, setMObject = _reader("matrix"), _writer("matrix")
    asMatrix, asDouble3 = _reader("matrix"), _reader("compound")

    @property
    def isDestination(self):
        return self.key in maya.sources or self.key[1] in self._node.keys

    def node(self):
        return self._node

    def attribute(self):
        return self._attribute

    def parent(self):
        return MPlug(self._node, self._attribute.parent, self._index)

    def elementByLogicalIndex(self, index):
        assert self._attribute.array
        return MPlug(self._node, self._attribute, index)

    def getExistingArrayAttributeIndices(self):
        return self._node.indices(self.key[1])

    def source(self):
        return _plug(*maya.sources[self.key]) if self.key in maya.sources else MPlug()

    def destinations(self):
        return [_plug(*key) for key, source in maya.sources.items() if source == self.key]


def _plug(node, name, index=None):
    return MPlug(node, node.attributes[name], index)


class MDataBlock:
    def __init__(self, node):
        self.node, self.cleaned = node, set()

    def inputValue(self, attribute):
        return MPlug(self.node, attribute)

    def inputArrayValue(self, attribute):
        return _ArrayHandle(self, attribute)

    outputArrayValue = inputArrayValue

    def setClean(self, plug):
        pass


class _ArrayHandle:
    """Its own builder too."""

    def __init__(self, block, attribute):
        self._block, self._attribute, self._built = block, attribute, {}
        self._indices = block.node.indices(attribute.name)

    def __len__(self):
        return len(self._indices)

    def jumpToPhysicalElement(self, position):
        self._index = self._indices[position]

    def elementLogicalIndex(self):
        return self._index

    def inputValue(self):
        return MPlug(self._block.node, self._attribute, self._index)

    def builder(self):
        assert self._attribute.usesArrayDataBuilder
        return self

    def addElement(self, index):
        def write(*values):
            leaves = self._attribute.children or [self._attribute]
            for leaf, value in zip(leaves, values, strict=True):
                self._built[leaf.name, index] = value

        return SimpleNamespace(setMMatrix=write, set3Double=write)

    def set(self, builder):
        self._block.node.values.update(builder._built)

    def setAllClean(self):
        self._block.cleaned.add(self._attribute.name)


class MDagPath:
    def __init__(self, of):
        self._node = of._node if isinstance(of, MDagPath) else of

    def node(self):
        return self._node

    def pop(self):
        self._node = self._node.parent
        return self

    def isVisible(self):
        node = self._node
        return node.get("visibility") and (not node.parent or MDagPath(node.parent).isVisible())

    def isTemplated(self):
        return False

    def inclusiveMatrix(self):
        return MMatrix(self._node.get("worldMatrix", 0))


class MSelectionList(list):
    def add(self, name):
        self.append(_graph.find(name))
        return self

    def getDependNode(self, index):
        return self[index]

    def getDagPath(self, index):
        return MDagPath(self[index])

    def hasItem(self, path):
        return path.node() in self


class MFnDagNode:
    def __init__(self, node):
        if not node.hasFn(MFn.kDagNode):
            raise RuntimeError("Object is incompatible with this method")
        self.fullPathName = lambda: node.path
        self.findPlug = lambda name, networked: _plug(node, name)


class MFnMesh:
    def __init__(self, path):
        self._path = path

    def getPoints(self, space):
        world = np.reshape(self._path.inclusiveMatrix(), (4, 4))
        corners = [[(n >> axis & 1) - 0.5 for axis in range(3)] + [1] for n in range(8)]
        return [MPoint(corner) for corner in (corners @ world).tolist()]

    def getTriangles(self):
        faces = ((0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5))
        return [2] * 6, [corner for a, b, c, d in faces for corner in (a, b, c, a, c, d)]


class MDagModifier:
    """Each step does its work and returns what undoes it. `doIt` runs those not yet done."""

    def __init__(self):
        self._steps, self._undoing = [], []

    def doIt(self):
        for step in self._steps[len(self._undoing) :]:
            self._undoing.append(step())

    def undoIt(self):
        assert len(self._undoing) == len(self._steps), "only valid after doIt"
        while self._undoing:
            self._undoing.pop()()
            maya.known.clear()

    def createNode(self, kind, parent=None):
        node = _graph.Node(kind, f"{kind}1", parent)
        self._steps.append(lambda: maya.nodes.append(node) or (lambda: maya.nodes.remove(node)))
        return node

    def renameNode(self, node, name):
        assert name.isidentifier() and name.isascii()
        node.name = name if not _graph.matching(name) else f"{name}{len(maya.nodes)}"

    def connect(self, source, destination):
        def step():
            _graph.connect(source.key, destination.key)
            return lambda: maya.sources.pop(destination.key)

        self._steps.append(step)

    def _setter(write):
        def new_value(self, plug, value):
            def step():
                old = plug.node().get(*plug.key[1:])
                write(plug, value)
                return lambda: write(plug, old)

            self._steps.append(step)

        return new_value

    newPlugValue, newPlugValueString = _setter(MPlug.setMObject), _setter(MPlug.setString)
    newPlugValueDouble, newPlugValueShort = _setter(MPlug.setDouble), _setter(MPlug.setShort)

    def commandToExecute(self, text):
        command, *words = shlex.split(text)

        def select():
            assert words[0] == "-replace"
            old, maya.selection = maya.selection, list(map(_graph.find, words[1:]))
            return lambda: setattr(maya, "selection", old)

        def set_keys():
            node = _graph.plug(words[0])[0]
            old = dict(node.keys)
            for word in words:
                _graph.set_key(*_graph.plug(word)[:2])
            return lambda: setattr(node, "keys", old)

        self._steps.append({"select": select, "setKeyframe": set_keys}[command])
