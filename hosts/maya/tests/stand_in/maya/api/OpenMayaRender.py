from types import SimpleNamespace

from .._graph import maya

MRenderer = SimpleNamespace(kAllDevices=7)
MDrawRegistry = SimpleNamespace(
    registerDrawOverrideCreator=lambda kind, _, create: maya.overrides.update({kind: create}),
    deregisterDrawOverrideCreator=lambda kind, _: maya.overrides.pop(kind),
)


class MPxDrawOverride:
    def __init__(self, node, callback, always_dirty):
        pass


class MFrameContext:
    kViewInverseMtx, kProjectionMtx = 6, 8

    def getMatrix(self, which):
        return {6: maya.camera.get("worldMatrix", 0), 8: maya.projection}[which]

    def getViewportDimensions(self):
        return [0, 0, *maya.port]


class MUIDrawManager:
    """Keeps what is drawn, as (kind, colour, width, points)."""

    kLines, kTriangles, kCenter = 2, 3, 1

    def __init__(self):
        self.drawn, self.texts, self.open = [], [], []

    def beginDrawable(self):
        self.open.append("drawable")

    def beginDrawInXray(self):
        self.open.append("x-ray")

    def endDrawInXray(self):
        assert self.open.pop() == "x-ray"

    def endDrawable(self):
        assert self.open.pop() == "drawable"

    def setColor(self, color):
        assert len(color) == 4 and all(0 <= part <= 1 for part in color)
        self._color = color

    def setLineWidth(self, width):
        self._width = width

    def mesh(self, kind, points):
        assert self.open == ["drawable", "x-ray"] and len(points) % kind == 0
        self.drawn.append((kind, self._color, self._width, points))

    def text(self, point, text, alignment):
        self.texts.append(text)
