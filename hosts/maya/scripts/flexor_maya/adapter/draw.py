"""Shows a limb's control shapes, and its manipulator, in Viewport 2.0."""

from typing import Any

from maya.api import OpenMaya as om
from maya.api import OpenMayaRender as omr

from ..logic.painting import Batch, View
from .plugs import NODE_TYPE, numbers_of
from .tool import pointer, shown

CLASSIFICATION = f"drawdb/geometry/{NODE_TYPE}"
REGISTRANT = "flexorMaya"


class Drawing(om.MUserData):
    def __init__(self) -> None:
        om.MUserData.__init__(self)
        self.batches: list[Batch] = []


class LimbDrawing(omr.MPxDrawOverride):
    def __init__(self, node: om.MObject) -> None:
        # Always dirty, since what it draws depends on the camera and the pointer.
        omr.MPxDrawOverride.__init__(self, node, None, True)

    @staticmethod
    def create(node: om.MObject) -> "LimbDrawing":
        return LimbDrawing(node)

    def supportedDrawAPIs(self) -> int:
        return int(omr.MRenderer.kAllDevices)

    def isBounded(self, path: om.MDagPath, camera: om.MDagPath) -> bool:
        return False

    def hasUIDrawables(self) -> bool:
        return True

    def prepareForDraw(
        self, path: om.MDagPath, camera: om.MDagPath, frame: omr.MFrameContext, old: Any
    ) -> Drawing:
        """The only step of drawing in which the scene may be read."""
        drawing = old if isinstance(old, Drawing) else Drawing()
        drawing.batches = []
        if limb := shown(path):
            world = numbers_of(frame.getMatrix(omr.MFrameContext.kViewInverseMtx))
            projection = numbers_of(frame.getMatrix(omr.MFrameContext.kProjectionMtx))
            view = View(world, projection, list(frame.getViewportDimensions())[2:])
            drawing.batches = view.batches(pointer.draw(limb, view.camera))
        return drawing

    def addUIDrawables(
        self, path: om.MDagPath, manager: omr.MUIDrawManager, frame: omr.MFrameContext, data: Any
    ) -> None:
        if not isinstance(data, Drawing):
            return
        manager.beginDrawable()
        # This turns the depth test off, but only for a `mesh` of separate lines or triangles.
        manager.beginDrawInXray()
        for batch in data.batches:
            points = om.MPointArray([om.MPoint(point) for point in batch.points])
            manager.setColor(om.MColor(batch.color))
            manager.setLineWidth(batch.width)
            if batch.kind == "text":
                manager.text(points[0], batch.text, omr.MUIDrawManager.kCenter)
            elif batch.kind == "lines":
                manager.mesh(omr.MUIDrawManager.kLines, points)
            else:
                manager.mesh(omr.MUIDrawManager.kTriangles, points)
        manager.endDrawInXray()
        manager.endDrawable()
