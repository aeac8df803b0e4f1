import math
import pickle
import runpy
from pathlib import Path

import numpy as np

from . import _graph
from ._graph import IDENTITY, find, maya, plug


def __getattr__(name):
    if name not in maya.commands:
        raise AttributeError(name)
    return maya.commands[name]


def loadPlugin(path, quiet):
    if Path(path).stem not in maya.plugins:
        plugin = maya.plugins[Path(path).stem] = runpy.run_path(path)
        assert "maya_useNewAPI" in plugin
        plugin["initializePlugin"](None)


def unloadPlugin(name):
    maya.plugins.pop(name)["uninitializePlugin"](None)
    assert not (maya.commands or maya.creators or maya.overrides or maya.contexts)


def pluginInfo(name, query, loaded):
    return name in maya.plugins


def file(path=None, *, new=False, rename=None, save=False, open=False, force=False, type=None):
    if rename:
        maya.file = Path(rename)
    if save:
        nodes = [(node.kind, node.path, _saved(node), node.keys, node.flags) for node in maya.nodes]
        ends = [[(n.path, *rest) for n, *rest in pair] for pair in maya.sources.items()]
        maya.file.write_bytes(pickle.dumps((nodes, ends)))
    if new or open:
        _graph.new_scene()
    if open:
        nodes, ends = pickle.loads(Path(path).read_bytes())
        for kind, full, values, keys, flags in nodes:
            parent, _, name = full.rpartition("|")
            node = find(createNode(kind, name, parent))
            node.values, node.keys, node.flags = values, keys, flags
        for destination, source in ends:
            _graph.connect(*((find(full), *rest) for full, *rest in (source, destination)))


def _saved(node):
    """Maya saves no output, no default value and nothing that is driven."""
    return {
        key: value
        for key, value in node.values.items()
        if node.attributes[key[0]].storable
        and not np.array_equal(value, IDENTITY)
        and not node.source(*key)
    }


def createNode(kind, name, parent=None):
    maya.nodes.append(_graph.Node(kind, name, find(parent) if parent else None))
    return maya.nodes[-1].path


def polyCube():
    createNode("mesh", "pCubeShape1", createNode("transform", "pCube1"))
    return ["pCube1", "polyCube1"]


def objExists(name):
    return bool(_graph.matching(name))


def _is(node, kind):
    return kind in (None, node.kind) or (kind, node.kind) == ("transform", "joint")


def ls(*names, type=None, selection=False, long):
    named = [node for name in names for node in _graph.matching(name)] if names else maya.nodes
    return [node.path for node in (maya.selection if selection else named) if _is(node, type)]


def listRelatives(path, allDescendents, type, fullPath):
    return [one for one in ls(type=type, long=True) if one.startswith(f"{path}|")][::-1] or None


def select(*names, replace=True):
    maya.selection = list(map(find, names))


def getAttr(text, settable=False):
    node, name, index = plug(text)
    if settable:
        return node.is_settable(name, index)
    attribute, value = node.attributes[name], node.get(name, index)
    if attribute.children:
        return [tuple(one / maya.sizes.get(attribute.children[0].kind, 1) for one in value)]
    return value / maya.sizes[attribute.kind] if attribute.kind in maya.sizes else value


def setAttr(text, *values, type=None, lock=None):
    node, name, index = plug(text)
    if lock is not None:
        node.flags[name, "locked"] = lock
        return
    attribute = node.attributes[name]
    for leaf, value in zip(attribute.children or [attribute], values, strict=True):
        if leaf.kind in maya.sizes:
            value *= maya.sizes[leaf.kind]
        node.set(leaf.name, index, tuple(value) if type == "matrix" else value)


def listAttr(name, keyable):
    node = find(name)
    return [n for n, one in node.attributes.items() if node.flags.get((n, "keyable"), one.keyable)]


def connectAttr(source, destination):
    _graph.connect(plug(source), plug(destination))


def isConnected(source, destination):
    return maya.sources.get(plug(destination)) == plug(source)


def setKeyframe(breakdown=False, hierarchy="none", controlPoints=False, shape=False):
    for node in maya.selection:
        for name in listAttr(node.path, keyable=True):
            _graph.set_key(node, name)


def keyframe(name, query, keyframeCount):
    return sum(map(len, find(name).keys.values()))


def currentTime(time):
    maya.time = time
    for node in maya.nodes:
        node.values = {key: value for key, value in node.values.items() if key[0] not in node.keys}
    maya.known.clear()


def autoKeyframe(state, query=False):
    maya.auto_key = maya.auto_key if query else state
    return maya.auto_key


def upAxis(axis, query=False):
    maya.up = maya.up if query else axis
    return maya.up


def currentUnit(linear, angle):
    maya.sizes["distance"] = {"cm": 1.0, "m": 100.0, "in": 2.54}[linear]
    maya.sizes["angle"] = {"deg": math.radians(1), "rad": 1.0}[angle]


def undo():
    maya.undone.append(maya.done.pop())
    maya.undone[-1].undoIt()


def redo():
    maya.done.append(maya.undone.pop())
    maya.done[-1].redoIt()


def flushUndo(**flags):
    pass


undoInfo = evaluationManager = flushUndo


def about(batch):
    return maya.batch


def contextInfo(name, exists):
    return name in maya.contexts


def currentCtx():
    return maya.context


def setToolTo(name):
    if maya.context in maya.contexts:
        maya.contexts[maya.context].toolOffCleanup()
    maya.context = name
    if name != "selectSuperContext":
        maya.contexts[name].toolOnSetup(None)


def deleteUI(name, toolContext):
    assert name != maya.context
    del maya.contexts[name]
