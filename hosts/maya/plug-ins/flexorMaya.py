"""Flexor's limbs in Maya. Scenes store this file's name."""

from maya import cmds
from maya.api import OpenMaya as om
from maya.api import OpenMayaRender as omr

try:
    import flexor
except ImportError as error:
    raise ImportError(
        f"flexorMaya needs the flexor wheel; install it with `mayapy -m pip install` ({error})"
    ) from error

from flexor_maya.adapter import build, draw, edit, node, plugs, tool


def maya_useNewAPI() -> None:
    """Asks Maya for objects of the Python API 2.0."""


def initializePlugin(handle: om.MObject) -> None:
    plugin = om.MFnPlugin(handle, "Flexor", flexor.__version__, "Any")
    plugin.registerNode(
        plugs.NODE_TYPE,
        om.MTypeId(node.TYPE_ID),
        node.LimbNode.create,
        node.initialize,
        om.MPxNode.kLocatorNode,
        draw.CLASSIFICATION,
    )
    omr.MDrawRegistry.registerDrawOverrideCreator(
        draw.CLASSIFICATION, draw.REGISTRANT, draw.LimbDrawing.create
    )
    for command in (build.Build, edit.Edit):
        plugin.registerCommand(command.NAME, command.create, command.make_syntax)
    if not cmds.about(batch=True):
        plugin.registerContextCommand(tool.CONTEXT_COMMAND, tool.ToolContextCommand.create)
        plugin.registerCommand(tool.UseTool.NAME, tool.UseTool.create, tool.UseTool.make_syntax)


def uninitializePlugin(handle: om.MObject) -> None:
    plugin = om.MFnPlugin(handle)
    if not cmds.about(batch=True):
        tool.put_away()
        plugin.deregisterCommand(tool.UseTool.NAME)
        plugin.deregisterContextCommand(tool.CONTEXT_COMMAND)
    for command in (build.Build, edit.Edit):
        plugin.deregisterCommand(command.NAME)
    omr.MDrawRegistry.deregisterDrawOverrideCreator(draw.CLASSIFICATION, draw.REGISTRANT)
    plugin.deregisterNode(om.MTypeId(node.TYPE_ID))
