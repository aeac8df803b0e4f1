import numpy
import pytest
from flexor import Camera, Channels, Controls, Dot, Fill, Label, Line, Pick
from geometry import assert_close, matrix

SIZE = (800, 400)
VIEW = numpy.linalg.inv(matrix((1, 1, 3), (0, 1, 0), 15))
PERSPECTIVE = [(1.5, 0, 0.2, 0), (0, 3, -0.1, 0), (0, 0, -1.002, -0.2), (0, 0, -1, 0)]
ORTHOGRAPHIC = [(0.5, 0, 0, 0.1), (0, 1, 0, 0), (0, 0, -0.01, 0), (0, 0, 0, 1)]


def pixel(projection, point):
    x, y, _, w = projection @ VIEW @ (*point, 1)
    return numpy.array([1 + x / w, 1 - y / w]) * SIZE / 2


@pytest.mark.parametrize("projection", [PERSPECTIVE, ORTHOGRAPHIC])
def test_a_pressed_handle_stays_under_the_pointer(rig, projection):
    camera, channels, controls = Camera(VIEW, projection, SIZE), Channels(rig), Controls(rig)
    controls.mirror = True
    posed = channels.evaluate()
    start = pixel(projection, posed.position("Hand.L"))
    assert_close(camera.project(posed.position("Hand.L")), start, 0.01)
    assert controls.press(posed, camera, (1, 1)) is None
    assert controls.press(posed, camera, start) == Pick(handle="arm.L.wrist", part=None)
    assert controls.drag(start + 1) is None
    edit = controls.drag(start - 30, frame=7)
    assert (edit.frame, edit.mirror, channels.apply(edit)) == (7, True, [])
    assert_close(pixel(projection, channels.evaluate().position("Hand.L")), start - 30, 0.05)
    controls.release()
    assert controls.drag(start) is None


def test_a_quarter_circle_on_the_outer_ring_turns_90_degrees(rig):
    posed, controls = Channels(rig).evaluate(), Controls(rig, tool="rotate")
    controls.selected = "arm.L.elbow"
    elbow = posed.position("Forearm.L")
    camera = Camera.look_at(numpy.add(elbow, (0, 0, 3)), elbow, size=SIZE)
    grip = controls.grip(posed, camera, "view")
    assert controls.hover(posed, camera, grip) == Pick(handle="arm.L.elbow", part="view")
    controls.press(posed, camera, grip)
    x, y = numpy.subtract(grip, (400, 200))
    axis, degrees = controls.drag((400 + y, 200 - x)).rotate_by
    assert_close([*axis, degrees], (0, 0, 1, 90), 1e-3)
    drawn = controls.draw(posed, camera, handles=False)
    assert any(isinstance(one, Label) and "90" in one.text for one in drawn)


def test_a_projected_list_is_the_same_list_in_pixels(rig):
    posed, controls = Channels(rig).evaluate(), Controls(rig)
    camera = Camera(VIEW, PERSPECTIVE, SIZE)
    assert controls.draw(posed, camera, handles=False) == []
    controls.selected = "leg.L"
    assert controls.selected == "leg.L.ankle"
    drawn, flat = controls.draw(posed, camera), controls.draw(posed, camera, projected=True)
    assert {type(one) for one in drawn} == {Line, Fill, Dot}
    for one, other in zip(drawn, flat, strict=True):
        point, seen = (p.center if isinstance(p, Dot) else p.points[0] for p in (one, other))
        assert_close(seen, pixel(PERSPECTIVE, point), 0.01)


def test_mistakes_are_refused(rig):
    with pytest.raises(ValueError, match="move, rotate, scale"):
        Controls(rig, tool="hammer")
    with pytest.raises(ValueError, match="did you mean"):
        Controls(rig).selected = "arm.X"
    with pytest.raises(ValueError, match="no camera"):
        Camera(matrix(scale=(1, 2, 1)), PERSPECTIVE, SIZE)
    with pytest.raises(ValueError, match="size"):
        Camera(VIEW, PERSPECTIVE, (0, 0))
