from types import SimpleNamespace

from .._graph import maya
from .OpenMaya import MDagPath, MMatrix, MPxNode

MPxLocatorNode, MPxContextCommand = MPxNode, object


class MEvent:
    kLeftMouse, kMiddleMouse = 64, 128

    def __init__(self, position, button=kLeftMouse):
        self.position, self.mouseButton = position, lambda: button


class MPxContext:
    def setTitleString(self, text):
        pass

    setHelpString = setTitleString


class M3dView:
    """A test gives `maya` its `camera`, `projection` and `port`."""

    @staticmethod
    def active3dView():
        return SimpleNamespace(
            getCamera=lambda: MDagPath(maya.camera),
            projectionMatrix=lambda: MMatrix(maya.projection),
            portWidth=lambda: maya.port[0],
            portHeight=lambda: maya.port[1],
            refresh=lambda every, force: None,
        )

    @staticmethod
    def scheduleRefreshAllViews():
        pass
