"""Maya's pointer events go in; joints and drawing come out."""

import numpy as np
import pytest
import scenes
from maya import _graph, cmds
from maya.api import OpenMaya as om
from maya.api import OpenMayaRender as omr
from maya.api.OpenMayaUI import MEvent
from numpy.testing import assert_allclose
from scenes import place

PORT = (900, 500)
NEAR, FAR = 0.1, 1e4
PROJECTIONS = {
    "perspective": [[1.5, 0, 0, 0], [0, 2.7, 0, 0], [0, 0, -1, -1], [0, 0, -2 * NEAR, 0]],
    "film offset": [[1.5, 0, 0, 0], [0, 2.7, 0, 0], [0.2, -0.1, -1, -1], [0, 0, -2 * NEAR, 0]],
    "orthographic": [[0.01, 0, 0, 0], [0, 0.018, 0, 0], [0, 0, -2 / FAR, 0], [0, 0, -1, 1]],
}


class Viewport:
    def __init__(self, maya, projection):
        self.maya, self.shape = maya, scenes.arm()
        cmds.flexorEdit(moveTo=(55, 125, 15))
        maya.camera = _graph.find(cmds.createNode("transform", name="persp"))
        scenes.carry(
            "persp", scenes.moved(by=(0, 0, 180)) @ scenes.moved((-20, 25, 0), (40, 130, 0))
        )
        maya.projection, maya.port = tuple(np.ravel(PROJECTIONS[projection]).tolist()), PORT
        cmds.flexorTool()
        self.tool = maya.contexts[cmds.currentCtx()]

    def pixel(self, point):
        """From the bottom left, as Maya counts."""
        clip = [*point, 1] @ np.linalg.inv(scenes.world("persp"))
        clip = clip @ np.reshape(self.maya.projection, (4, 4))
        return (clip[:2] / clip[3] + 1) / 2 * PORT

    def send(self, name, pixel, **how):
        getattr(self.tool, name)(MEvent(tuple(map(int, pixel)), **how), None, None)

    def drag(self, start, by, release=True):
        self.send("doPress", start)
        for share in (0.3, 1.4, 1):
            self.send("doDrag", start + share * np.array(by))
        if release:
            self.send("doRelease", start + by)

    def draw(self):
        path, manager = om.MDagPath(_graph.find(self.shape)), omr.MUIDrawManager()
        override = self.maya.overrides[self.maya.registered[2]](path.node())
        data = override.prepareForDraw(path, None, omr.MFrameContext(), None)
        override.addUIDrawables(path, manager, omr.MFrameContext(), data)
        assert not manager.open
        return manager

    def drawn_points(self):
        return np.array([point for *_, points in self.draw().drawn for point in points])


@pytest.fixture
def view(maya):
    return Viewport(maya, "perspective")


@pytest.mark.parametrize("projection", PROJECTIONS)
@pytest.mark.parametrize("unit", ["cm", "in"])
def test_a_dragged_wrist_stays_under_the_pointer_and_is_one_undo_step(maya, projection, unit):
    view = Viewport(maya, projection)
    cmds.currentUnit(linear=unit, angle="deg")
    before, steps = place("wrist"), len(maya.done)
    start = view.pixel(before)
    view.drag(start, (-40, 30), release=False)
    shown = place("wrist")
    assert_allclose(view.pixel(shown) - start, (-40, 30), atol=0.5)
    view.send("doRelease", start)
    assert_allclose(place("wrist"), shown, atol=1e-4)
    assert len(maya.done) == steps + 1
    cmds.undo()
    assert_allclose(place("wrist"), before, atol=1e-9)


def test_escape_or_another_tool_takes_a_drag_back(view, maya):
    for leave in (view.tool.abortAction, lambda: cmds.setToolTo("selectSuperContext")):
        before = scenes.snapshot(maya)
        view.drag(view.pixel(place("wrist")), (-40, 30), release=False)
        assert scenes.snapshot(maya) != before
        leave()
        view.send("doRelease", (0, 0))
        assert scenes.snapshot(maya) == before


def test_a_click_selects_the_shape_and_its_handle_and_a_miss_changes_nothing(view, maya):
    cmds.select()
    view.drag(np.array([5, 5]), (30, 30))
    assert not maya.selection
    before = place("wrist")
    view.drag(view.pixel(place("elbow")), (0, 0))
    assert cmds.ls(selection=True, long=True) == [view.shape]
    assert cmds.getAttr(f"{view.shape}.activeHandle") == "elbow"
    assert_allclose(place("wrist"), before, atol=0)


def test_the_outer_ring_turns_the_arm_as_the_pointer_goes_round(maya):
    view = Viewport(maya, "orthographic")
    cmds.currentUnit(linear="m", angle="rad")
    cmds.flexorEdit(handle="shoulder")
    middle = view.pixel(place("shoulder"))
    rings = [np.array(list(map(view.pixel, batch[3]))) - middle for batch in view.draw().drawn]
    radii = [np.linalg.norm(ring, axis=1) for ring in rings]
    radius = max(one.mean() for one in radii if np.ptp(one) < 1 and len(one) > 30)
    arm = view.pixel(place("wrist")) - middle
    start = middle + np.array([-radius, 0])
    view.drag(start, (radius, -radius), release=False)
    assert view.draw().texts
    view.send("doRelease", start)
    assert_allclose(view.pixel(place("wrist")) - middle, (-arm[1], arm[0]), atol=4)


def test_the_middle_button_goes_on_to_scale(view):
    for _ in range(2):
        view.send("doPress", (0, 0), button=MEvent.kMiddleMouse)
    view.drag(view.pixel(place("wrist")), (40, 0))
    x, y, z = cmds.getAttr("wrist.scale")[0]
    assert x > 1.1 and y == pytest.approx(x) and z == pytest.approx(x)


def test_a_drag_that_needs_a_locked_attribute_warns_and_changes_nothing(view, maya):
    cmds.setAttr(f"{view.shape}.elbowRotateZ", lock=True)
    before = scenes.snapshot(maya)
    view.drag(view.pixel(place("wrist")), (-40, 30))
    assert scenes.snapshot(maya) == before
    assert len(maya.messages) == 1 and "elbowRotateZ" in maya.messages[0]


def test_a_hidden_limb_is_not_picked(view, maya):
    cmds.setAttr("arm_L_limb.visibility", False)
    before = scenes.snapshot(maya)
    view.drag(view.pixel(place("wrist")), (-40, 30))
    assert scenes.snapshot(maya) == before


def test_the_manipulator_shows_only_with_the_tool_and_on_a_selected_limb(view):
    with_manipulator = len(view.drawn_points())
    cmds.select()
    plain = len(view.drawn_points())
    cmds.select("arm_L_limb")
    assert plain < len(view.drawn_points()) == with_manipulator
    cmds.setToolTo("selectSuperContext")
    assert len(view.drawn_points()) == plain


def test_what_is_hovered_changes_colour(view):
    before = view.draw().drawn
    view.send("doPtrMoved", view.pixel(place("shoulder")))
    assert view.draw().drawn != before
    view.send("doPtrMoved", (5, 5))
    assert view.draw().drawn == before


def test_a_control_mesh_is_drawn_where_it_was_and_then_goes_with_its_handle(view):
    def farthest_corner_from_the_drawing(offset):
        corners = om.MFnMesh(om.MDagPath(_graph.find("pCubeShape1"))).getPoints(None)
        apart = np.array(corners)[:, None, :3] + offset - view.drawn_points()
        return np.linalg.norm(apart, axis=2).min(axis=1).max()

    cmds.polyCube()
    scenes.carry("pCube1", scenes.moved((10, 20, 30), (60, 120, 15), 12))
    cmds.flexorEdit(handle="wrist", controlMesh="pCube1")
    assert farthest_corner_from_the_drawing((0, 0, 0)) < 1e-3
    cmds.flexorEdit(moveBy=(-8, 3, 0))
    assert farthest_corner_from_the_drawing((-8, 3, 0)) < 1e-3
    cmds.flexorEdit(controlMesh="")
    assert farthest_corner_from_the_drawing((-8, 3, 0)) > 1


def test_an_unknown_mode_is_refused():
    with pytest.raises(RuntimeError, match="'turn' is none of move, rotate, scale"):
        cmds.flexorTool(mode="turn")
