import numpy
import pytest
from flexor import Edit, Limb, Rig
from geometry import assert_close, carry, matrix

JOINTS = [(10, 90, 0), (10, 65, 12), (10, 35, -10), (10, 5, 0)]
PELVIS = matrix((0, 90, 0), (1, 2, 3), 40)
CROUCH = matrix((4, -15, 0), (0, 1, 0), 20) @ PELVIS


@pytest.fixture
def leg():
    rest = [matrix(at, (1, 0, 1), 30 * index) for index, at in enumerate(JOINTS)]
    return Limb("hind.L", rest, rest_parent=PELVIS)


def joints(posed):
    return numpy.array(posed.model_matrices())[:4, :3, 3]


@pytest.mark.parametrize("scale", [1, 2, (-1, 1, 1)])
def test_in_its_parents_space_it_is_carried(leg, scale):
    move = matrix((5, 6, 7), (1, 1, 0), 70, scale)
    values, _ = leg.apply({}, Edit("hind.L.foot", move_by=(3, 20, 10)))
    carried = joints(leg.evaluate(values, parent=move @ PELVIS))
    assert_close(carried, carry(move, joints(leg.evaluate(values))), 1e-3)


def test_the_foot_follows_its_space_and_the_hip_its_parent(leg):
    step = matrix((0, 5, 10), (0, 1, 0), 15)
    found = joints(leg.evaluate({}, parent=CROUCH, space=step))
    hip = carry(CROUCH @ numpy.linalg.inv(PELVIS), JOINTS[0])
    assert_close(found[[0, 3]], [hip, carry(step, JOINTS[3])], 1e-3)
    lengths = [numpy.linalg.norm(numpy.diff(points, axis=0), axis=1) for points in (found, JOINTS)]
    assert_close(*lengths, 1e-3)


def test_an_edit_lands_on_either_path(leg):
    scene = {"parent": CROUCH, "space": matrix((0, 5, 10))}
    values, warnings = leg.apply({}, Edit("hind.L.foot", move_to=(15, 25, 20)), **scene)
    assert warnings == []
    for path in (0, 1):
        assert_close(joints(leg.evaluate({**values, "path": path}, **scene))[3], (15, 25, 20), 1e-3)


@pytest.mark.parametrize("new_space", [None, matrix((30, 0, 5), (0, 0, 1), 80)])
def test_a_change_of_space_moves_nothing(leg, new_space):
    values = {"goal.y": 10, "orient.x": 20}
    before = leg.evaluate(values, parent=CROUCH, space=matrix())
    values = leg.respace(values, parent=CROUCH, space=matrix(), new_space=new_space)
    after = leg.evaluate(values, parent=CROUCH, space=new_space)
    assert_close(after.model_matrices()[:4], before.model_matrices()[:4], 1e-3)


def test_a_correction_gives_a_limb_its_sole(leg):
    heel = (10, 0, -7)
    corrected = leg.rig.corrected({"components": {"hind.L": {"heel": heel, "toe": (10, 0, 12)}}})
    assert_close(Limb.from_rig(corrected).evaluate({}).pivot("hind.L", "heel"), heel, 1e-3)


def test_a_limb_is_rebuilt_from_its_rig(leg, rig):
    again = Limb.from_rig(Rig(leg.rig.skeleton, leg.rig.to_text()))
    assert again.evaluate({"goal.y": 9}).pose == leg.evaluate({"goal.y": 9}).pose
    with pytest.raises(ValueError, match="one component"):
        Limb.from_rig(rig)
    with pytest.raises(ValueError, match="respace"):
        leg.apply({}, Edit("hind.L", space="world"))


def test_a_role_and_a_side_do_what_a_usual_name_does():
    rest = [matrix(at) for at in [(10, 90, 0), (10, 50, 0), (10, 10, 0)]]
    bent = {"path": 1, "goal.y": 20}
    for role, knee_ahead in [("leg", 1), ("arm", -1)]:
        limb = Limb("strut", rest, role=role, side="left")
        assert (limb.component.role, limb.component.side) == (role, "left")
        assert limb.component.has_foot == (role == "leg")
        assert_close(joints(limb.evaluate(bent))[1], (10, 60, knee_ahead * 700**0.5), 1e-2)
    with pytest.raises(ValueError, match="oar"):
        Limb("strut", rest, role="oar")
