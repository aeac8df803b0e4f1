"""The manipulator's events. It is a tool, not a manipulator node, since Flexor does the picking."""

from typing import Any, ClassVar

from maya import cmds
from maya.api import OpenMaya as om
from maya.api import OpenMayaUI as omui

from ..logic import request
from ..logic.limb import Instant
from ..logic.painting import View
from ..logic.pointer import Grab, Pointer, Shown
from . import plugs
from .command import Command, Flags, text_of
from .edit import Edit
from .plugs import NODE_TYPE, Node, numbers_of

CONTEXT_COMMAND = "flexorToolContext"
CONTEXT = "flexorToolContext1"

pointer = Pointer()


def shown(path: om.MDagPath) -> Shown | None:
    """`None` for a limb that has no pose, of which `compute` tells."""
    shape = Node(path.node())
    selected: om.MSelectionList = om.MGlobal.getActiveSelectionList()
    is_selected = selected.hasItem(path) or selected.hasItem(om.MDagPath(path).pop())
    try:
        instant = Instant(plugs.read_inputs(shape))
        _ = instant.posed
    except ValueError:
        return None
    return Shown(shape.path, instant, shape.text("activeHandle") if is_selected else None)


class Tool(omui.MPxContext):
    """A drag shows itself by setting attributes, then takes that back and runs `flexorEdit`."""

    def __init__(self) -> None:
        omui.MPxContext.__init__(self)
        self.setTitleString("Flexor")
        self._previewed: set[str] = set()

    def toolOnSetup(self, event: omui.MEvent) -> None:
        self.setHelpString("Click a handle and drag it. Middle-click for move, rotate or scale.")
        pointer.is_active = True
        _redraw()

    def toolOffCleanup(self) -> None:
        pointer.is_active = False
        self.abortAction()

    def doPtrMoved(self, event: omui.MEvent, *drawing: Any) -> None:
        view = _active_view()
        if pointer.hover(_limbs(), view.camera, view.pixel(event.position)):
            _redraw()

    def doPress(self, event: omui.MEvent, *drawing: Any) -> None:
        self._end_drag()
        view = _active_view()
        if event.mouseButton() == omui.MEvent.kMiddleMouse:
            pointer.next_mode()
        else:
            grab = pointer.press(_limbs(), view.camera, view.pixel(event.position))
            if grab and grab.start.node not in plugs.selection():
                cmds.select(grab.start.node, replace=True)
        _redraw()

    def doDrag(self, event: omui.MEvent, *drawing: Any) -> None:
        if grab := pointer.grab:
            try:
                self._preview(grab, pointer.drag(_active_view().pixel(event.position)))
            except ValueError as error:
                om.MGlobal.displayWarning(str(error))
                self._end_drag()
            # Maya does not redraw by itself while a button is down.
            _viewport().refresh(False, True)

    def doRelease(self, event: omui.MEvent, *drawing: Any) -> None:
        if grab := self._end_drag():
            edit, handle = getattr(cmds, Edit.NAME), request.handle_name(grab.pick.handle)
            if grab.edit:
                edit(grab.start.node, **request.flags_for(grab.edit, plugs.working_units()))
            elif handle != grab.start.active_handle:
                edit(grab.start.node, handle=handle)
        _redraw()

    def abortAction(self) -> None:
        self._end_drag()
        _redraw()

    def _preview(self, grab: Grab, changes: dict[str, float]) -> None:
        shape = Node(grab.start.node)
        shape.check_settable(changes.keys() - self._previewed)
        self._previewed.update(changes)
        for name in self._previewed:
            shape.plug(name).setDouble(changes.get(name, grab.start.instant.inputs.pose[name]))

    def _end_drag(self) -> Grab | None:
        grab = pointer.release()
        if grab and cmds.objExists(grab.start.node):
            self._preview(grab, {})
        self._previewed.clear()
        return grab


class ToolContextCommand(omui.MPxContextCommand):
    @staticmethod
    def create() -> "ToolContextCommand":
        return ToolContextCommand()

    def makeObj(self) -> Tool:
        return Tool()


class UseTool(Command):
    NAME = "flexorTool"
    FLAGS: ClassVar = {"mode": ("m", (str,)), "orientation": ("o", (str,))}

    def run(self, nodes: list[str], flags: Flags) -> None:
        pointer.choose(text_of(flags, "mode"), text_of(flags, "orientation"))
        if not cmds.contextInfo(CONTEXT, exists=True):
            getattr(cmds, CONTEXT_COMMAND)(CONTEXT)
        cmds.setToolTo(CONTEXT)
        _redraw()

    def isUndoable(self) -> bool:
        return False


def put_away() -> None:
    """Maya must not keep a tool whose plug-in has gone."""
    if cmds.currentCtx() == CONTEXT:
        cmds.setToolTo("selectSuperContext")
    if cmds.contextInfo(CONTEXT, exists=True):
        cmds.deleteUI(CONTEXT, toolContext=True)


def _limbs() -> list[Shown]:
    names = cmds.ls(type=NODE_TYPE, long=True) or []
    paths: list[om.MDagPath] = [om.MSelectionList().add(name).getDagPath(0) for name in names]
    limbs = [shown(path) for path in paths if path.isVisible() and not path.isTemplated()]
    return [limb for limb in limbs if limb]


def _viewport() -> omui.M3dView:
    view: omui.M3dView = omui.M3dView.active3dView()
    return view


def _active_view() -> View:
    view = _viewport()
    camera: om.MDagPath = view.getCamera()
    world, projection = camera.inclusiveMatrix(), view.projectionMatrix()
    return View(numbers_of(world), numbers_of(projection), (view.portWidth(), view.portHeight()))


def _redraw() -> None:
    omui.M3dView.scheduleRefreshAllViews()
