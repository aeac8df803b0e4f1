import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from flexor import ik
from geometry import assert_close, model

GOALS = numpy.random.default_rng(0).uniform((0.2, 1.1, 0.1), (0.4, 1.4, 0.3), (6, 3))


@pytest.fixture
def arm(skeleton):
    return ik.TwoBone(skeleton, ["UpperArm.L", "Forearm.L", "Hand.L"])


@pytest.fixture
def poses(skeleton):
    return numpy.tile(skeleton.rest, (6, 1, 1))


def test_each_member_has_its_own_outcome(arm, poses, skeleton):
    goals, weights = GOALS.copy(), [1, 1, 1, 0, 1, 1]
    goals[1], goals[2], goals[5] = (9, 0, 0), numpy.nan, 1e300
    poses[4, skeleton.index("Forearm.L")] = numpy.nan
    solved = arm.solve(poses, goals, weight=weights)
    names = ["REACHED", "OUT_OF_REACH", "INVALID_GOAL", "SKIPPED", "INVALID_POSE", "INVALID_GOAL"]
    assert [ik.Status(status).name for status in solved.status] == names
    assert solved.poses[2:].tobytes() == poses[2:].tobytes()
    matrices = ik.model_matrices(skeleton, solved.poses[:2])[:, skeleton.index("Hand.L")]
    assert_close(matrices, [model(skeleton, pose, "Hand.L") for pose in solved.poses[:2]])
    assert_close(solved.miss[:2], numpy.linalg.norm(matrices[:, :3, 3] - goals[:2], axis=1))


def unaligned(array):
    return numpy.frombuffer(b"\0" + array.astype("f4").tobytes(), "f4", offset=1).reshape(
        array.shape
    )


@pytest.mark.parametrize(
    "dress",
    [
        lambda array: array.astype(numpy.float64),
        lambda array: array.astype(">f4"),
        lambda array: array[::-1].copy()[::-1],
        lambda array: array.repeat(2, axis=-1)[..., ::2],
        lambda array: array.tolist(),
        numpy.asfortranarray,
        unaligned,
    ],
)
def test_any_layout_gives_the_same_bits(arm, poses, skeleton, dress):
    expected = arm.solve(poses, GOALS).poses
    assert numpy.array_equal(arm.solve(dress(poses), dress(GOALS)).poses, expected)
    matrices = ik.model_matrices(skeleton, expected)
    assert numpy.array_equal(ik.model_matrices(skeleton, dress(expected)), matrices)


def test_batches_broadcast(arm, poses, skeleton):
    grid = arm.solve(skeleton.rest, GOALS[:, None], weight=[0.5, 1])
    assert grid.poses.shape == (6, 2, len(skeleton), 10) and grid.status.shape == (6, 2)
    one = arm.solve(skeleton.rest, GOALS[3], weight=0.5)
    assert one.status.shape == () and numpy.array_equal(one.poses, grid.poses[3, 0])
    assert arm.solve(poses[:0], GOALS[:0]).reached.shape == (0,)


def test_the_input_changes_only_in_place(arm, poses):
    before = poses.copy()
    copied = arm.solve(poses, GOALS).poses
    assert numpy.array_equal(poses, before)
    assert arm.solve(poses, GOALS, in_place=True).poses is poses
    assert numpy.array_equal(poses, copied)
    for unfit in (poses.astype(float), poses[::-1], numpy.broadcast_to(poses[0], poses.shape)):
        with pytest.raises(ValueError, match="in_place"):
            arm.solve(unfit, GOALS, in_place=True)


def test_wrong_shapes_and_types_are_named(arm, poses):
    with pytest.raises(ValueError, match="`poses` needs the shape"):
        arm.solve(poses[:, 1:], GOALS)
    with pytest.raises(ValueError, match=r"`poses` \(6,\), `position` \(5,\)"):
        arm.solve(poses, GOALS[:5])
    with pytest.raises(ValueError, match=r"`rotation` needs the shape \(\.\.\., 4\)"):
        arm.solve(poses, GOALS, rotation=GOALS)
    for mistyped in (None, "here", GOALS * 1j):
        with pytest.raises(TypeError, match="`position` needs real numbers"):
            arm.solve(poses, mistyped)


def test_threads_share_a_solver_and_an_array(arm, poses):
    expected = arm.solve(poses, GOALS).poses
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda pose, goal: arm.solve(pose, goal, in_place=True), poses, GOALS))
    assert numpy.array_equal(poses, expected)


def test_python_runs_during_a_solve(arm, skeleton):
    """Only a thread that runs in the midst of a solve can see it half done."""
    bone, halves = skeleton.index("UpperArm.L"), []
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        for _ in range(20):
            poses = numpy.tile(skeleton.rest, (5000, 1, 1))
            rest = poses[0, bone].tolist()
            solve = threading.Thread(
                target=arm.solve, args=(poses, GOALS[0]), kwargs={"in_place": True}
            )
            solve.start()
            while solve.is_alive() and not any(halves):
                halves.append(poses[0, bone].tolist() != rest and poses[-1, bone].tolist() == rest)
            solve.join()
            if any(halves):
                break
    finally:
        sys.setswitchinterval(interval)
    assert any(halves)
