import numpy
import pytest
from flexor import Pose, Skeleton, ik
from geometry import assert_close, degrees_between, joint, matrix, model

LINKS = Skeleton("abcde", [None, 0, 1, 2, 3], Pose([(0, 0, 0)] + [(0, 1, 0)] * 4))


def limb(*bones, side):
    return [f"{bone}.{side}" for bone in bones]


def test_two_bones_make_the_triangle_that_geometry_gives():
    solver = ik.TwoBone(LINKS, list("abc"))
    half = numpy.sqrt(0.5)
    pose = solver.solve(LINKS.rest, (0, 1, 0), pole=(5, 0, 0), rotation=(0, half, 0, half)).poses
    assert_close(joint(LINKS, pose, "b"), (numpy.sqrt(0.75), 0.5, 0))
    assert_close(model(LINKS, pose, "c"), matrix((0, 1, 0), (0, 1, 0), 90))
    pose = solver.solve(LINKS.rest, (0, 1, 0), pole=(5, 0, 0), twist=90).poses
    assert_close(joint(LINKS, pose, "b"), (0, 0.5, -numpy.sqrt(0.75)))
    pose = (
        ik.TwoBone(LINKS, list("abc"), bend_direction=(-1, 0, 0)).solve(LINKS.rest, (0, 1, 0)).poses
    )
    assert_close(joint(LINKS, pose, "b"), (-numpy.sqrt(0.75), 0.5, 0))
    pose = ik.TwoBone(LINKS, list("abc"), stretch=0.5).solve(LINKS.rest, (4, 0, 0)).poses
    assert_close(joint(LINKS, pose, "c"), (3, 0, 0))


def test_a_fold_changes_shape_without_moving_its_foot(dog):
    skeleton, goal = dog.skeleton, (0.1, 0.15, -0.2)
    leg = ik.Fold(skeleton, dog.component("hind.L").bones)
    pitch, bow, twist = numpy.eye(4)[1:] * [[0.5], [30], [30]]
    poses = leg.solve(skeleton.rest, goal, pitch=pitch, bow=bow, upper_twist=twist).poses
    assert_close([joint(skeleton, pose, "HindPaw.L") for pose in poses], [goal] * 4)
    for bone, moved in [("Shin.L", [True, False, True]), ("Hock.L", [True, True, False])]:
        places = numpy.array([joint(skeleton, pose, bone) for pose in poses])
        assert list(numpy.linalg.norm(places[1:] - places[0], axis=1) > 1e-3) == moved


def test_an_aim_stops_at_its_cone():
    aim = ik.Aim(LINKS, "b", cone=30)
    solved = aim.solve(LINKS.rest, [(1, 1, 5), (5, 1, 0)])
    assert list(solved.status) == [ik.Status.REACHED, ik.Status.LIMITED]
    assert_close(solved.miss, (0, 60), 0.01)
    gazes = [model(LINKS, pose, "b")[:3, 2] for pose in solved.poses]
    assert_close(gazes, [numpy.array([1, 0, 5]) / 26**0.5, (0.5, 0, 0.75**0.5)], 1e-4)


def test_bones_share_an_aim():
    pose = ik.Aim(LINKS, {"a": 1, "b": 2}).solve(LINKS.rest, (1e4, 0, 0)).poses
    turns = [degrees_between(model(LINKS, pose, bone)[:3, 2], (0, 0, 1)) for bone in "ab"]
    assert_close(turns, (30, 90), 0.01)


@pytest.mark.parametrize("method", ["damped", "fabrik", "ccd"])
def test_a_chain_reaches(method):
    solved = ik.Chain(LINKS, list("abcde"), method=method).solve(LINKS.rest, (1.5, 2, 1))
    assert solved.reached and solved.passes > 0
    assert_close(joint(LINKS, solved.poses, "e"), (1.5, 2, 1), 4e-4)


def test_limits_are_in_degrees():
    hinge = ik.Limits(hinge=(0, 45), hinge_axis=(0, 0, 1))
    for limits in (hinge, ik.Limits(cone=45, twist=(-10, 10))):
        solved = ik.Chain(LINKS, list("ab"), limits={"a": limits}).solve(LINKS.rest, (-1, 0, 0))
        assert solved.status == ik.Status.LIMITED
        assert_close(joint(LINKS, solved.poses, "b"), (-(0.5**0.5), 0.5**0.5, 0), 1e-3)


def test_a_body_crouches_to_reach_with_its_feet_planted(skeleton):
    arms = [limb("UpperArm", "Forearm", "Hand", side=side) for side in "LR"]
    legs = [limb("Thigh", "Shin", "Foot", side=side) for side in "LR"]
    limits = ik.humanoid_limits(skeleton, arms=arms, legs=legs, spine=["Spine", "Spine1", "Chest"])
    knee = limits[skeleton.index("Shin.L")]
    assert 120 < knee.hinge[1] - knee.hinge[0] < 180
    assert degrees_between(numpy.array(knee.hinge_axis), (1, 0, 0)) < 10
    ends = ["Foot.L", "Foot.R", "Hand.L"]
    effectors = [*ends[:2], ik.Effector("Hand.L", strength=0.5)]
    body = ik.Body(skeleton, "Hips", effectors, free_top=True, limits=limits)
    feet = [joint(skeleton, skeleton.rest, foot) for foot in ends[:2]]
    goals = [[*feet, (0.3, height, 0.5)] for height in (0.5, 0.9)]
    solved = body.solve(skeleton.rest, goals)
    assert solved.reached.tolist() == [True, True]
    assert_close([[joint(skeleton, p, end) for end in ends] for p in solved.poses], goals, 1e-3)
    with pytest.raises(ValueError, match="broadcast"):
        body.solve(skeleton.rest, feet)


def test_feet_rise_with_their_ground(skeleton):
    legs = [ik.TwoBone(skeleton, limb("Thigh", "Shin", "Foot", side=side)) for side in "LR"]
    grounding = ik.Grounding(skeleton, "Hips", legs, softness=0)
    rays = grounding.probes([skeleton.rest] * 2)
    assert_close(rays.directions, numpy.full((2, 2, 3), (0, -1, 0)))
    points = rays.origins.copy()
    points[..., 1] = [(0.2, -0.1), (numpy.nan, numpy.nan)]
    state = ik.GroundingState()

    def lifts(pose):
        rest = skeleton.rest
        return [
            (joint(skeleton, pose, f) - joint(skeleton, rest, f))[1] for f in ("Foot.L", "Foot.R")
        ]

    solved = grounding.solve(skeleton.rest, points, (0, 1, 0), state=state)
    assert list(solved.status) == [ik.Status.REACHED, ik.Status.SKIPPED]
    assert_close(lifts(solved.poses[0]), (0.2, -0.1), 1e-4)
    points[0, 0, 1] = 0
    # A foot eases down, and has made nine tenths of the change by the time that the pelvis would.
    eased = grounding.solve(skeleton.rest, points, (0, 1, 0), state=state, seconds=0.02)
    assert 0.1 < lifts(eased.poses[0])[0] < 0.2
    eased = grounding.solve(skeleton.rest, points, (0, 1, 0), state=state, seconds=0.23)
    assert -1e-4 < lifts(eased.poses[0])[0] < 0.02
    with pytest.raises(ValueError, match="2 characters, not 1"):
        grounding.solve(skeleton.rest, points[0], (0, 1, 0), state=state)
    toed = ik.Grounding(skeleton, "Hips", legs, toes=["Toes.L", None])
    assert toed.probes(skeleton.rest).lengths.shape == (3,)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: ik.TwoBone(LINKS, list("abz")), 'no bone "z"'),
        (lambda: ik.TwoBone(LINKS, [0, 1, 9]), "9"),
        (lambda: ik.TwoBone(LINKS, list("ab")), "needs 3"),
        (lambda: ik.TwoBone(LINKS, list("cba")), "`b` is not below `c`"),
        (lambda: ik.TwoBone(LINKS, list("abc"), softness=-1), "softness"),
        (lambda: ik.Chain(LINKS, list("abc"), method="magic"), "damped, fabrik, ccd"),
        (lambda: ik.Chain(LINKS, list("abc"), max_passes=-1), "max_passes"),
        (lambda: ik.Limits(cone=200), "180 degrees"),
        (lambda: ik.Body(LINKS, "a", []), "effector"),
        (lambda: ik.Grounding(LINKS, "a", []), "from 1 to 32 legs"),
    ],
)
def test_a_solver_is_checked_as_it_is_built(build, words):
    with pytest.raises(ValueError, match=words):
        build()
