import copy
import pickle

import flexor
import numpy
import pytest
from flexor import Edit, ik
from geometry import assert_close, degrees_between, joint, matrix, model

# Two full batches of lanes, and part of a third.
COUNT = 37
RANDOM = numpy.random.default_rng(0)
TIMES = RANDOM.uniform(0, 1, COUNT)


def baked(name, *edits):
    document = flexor.Document.open("demo:mannequin")
    document.apply(*edits)
    return document.bake(flexor.BakeSettings(name=name))


@pytest.fixture(scope="module")
def glide():
    """A loop of one second, in which the whole figure goes 2 forward and waves."""
    return baked(
        "glide",
        Edit("root", frame=0, key=True, ease="linear"),
        Edit("root", frame=30, move_by=(0, 0, 2)),
        Edit("arm.L", frame=0, key=True),
        Edit("arm.L", frame=30, key=True),
        Edit("arm.L.shoulder", frame=15, rotate_by=((0, 0, 1), 60)),
    )


@pytest.fixture(scope="module")
def pack(glide):
    sink = baked(
        "sink",
        Edit("hips", frame=0, key=True, ease="linear"),
        Edit("hips", frame=30, move_by=(0, -0.2, 0)),
    )
    pack, warnings = flexor.Pack.from_baked(glide)
    assert warnings == []
    return pack.with_clip(sink.clip).with_event("glide", 0.5, "wave")


@pytest.fixture
def crowd(pack):
    crowd = ik.Crowd(pack, COUNT)
    crowd.play("glide", TIMES)
    return crowd


def test_a_pack_comes_back_from_its_file(glide, pack, tmp_path):
    assert glide.export(tmp_path / "hero.flexor") == []
    opened = flexor.Pack.open(tmp_path / "hero.flexor")
    assert list(opened.clips) == ["glide"]
    assert opened.parts["leg.L"] == ["Thigh.L", "Shin.L", "Foot.L"]
    assert pickle.loads(pickle.dumps(pack)).clips["glide"].events == [(0.5, "wave")]


def test_a_pack_takes_all_of_a_documents_clips(mannequin):
    mannequin.add_clip("second")
    pack, _ = flexor.Pack.from_baked(mannequin.bake_all())
    assert list(pack.clips) == ["flexor", "second"]


def test_damage_is_a_value_error(pack, tmp_path):
    data = pack.to_bytes()
    (tmp_path / "cut.flexor").write_bytes(data[:-1])
    with pytest.raises(ValueError, match=r"cut\.flexor.*cut short"):
        flexor.Pack.open(tmp_path / "cut.flexor")
    with pytest.raises(ValueError, match="checksum"):
        flexor.Pack(data[:100] + bytes([data[100] ^ 1]) + data[101:])
    with pytest.raises(FileNotFoundError):
        flexor.Pack.open(tmp_path / "missing.flexor")
    trot = flexor.Document.open("demo:dog").bake(flexor.BakeSettings(name="trot"))
    with pytest.raises(ValueError, match=r"trot.*another skeleton"):
        pack.with_clip(trot.clip)


def test_poses_stay_in_place_and_travel_carries_them(glide, pack, skeleton):
    clip = pack.clips["glide"]
    assert clip.looping and clip.seconds == 1 and not pack.clips["sink"].looping
    assert_close(clip.velocity, (0, 0, 2))
    carried = pack.travel("glide", 0, 0.4) @ model(skeleton, clip.pose(0.4), "Hand.L")
    assert_close(carried[:3, 3], joint(skeleton, glide.clip.pose(0.4), "Hand.L"), 1e-3)
    moves = pack.travel(["glide", "sink"], 0.5, 3)
    assert_close(moves, [matrix(at=(0, 0, 5)), numpy.eye(4)])
    assert_close(clip.poses([2.25])[0], numpy.asarray(clip.pose(0.25)))
    assert [event.name for event in clip.events_between(0, 2.5)] == ["wave", "wave"]


def test_each_character_plays_and_blends_its_own_clips(pack, crowd, skeleton):
    weights = numpy.linspace(0, 1, COUNT)
    crowd.play(numpy.ones(COUNT, int), 0.5, weight=weights)
    hips = crowd.model_matrices()[:, skeleton.index("Hips"), :3, 3]
    assert_close(
        hips, joint(skeleton, skeleton.rest, "Hips") - numpy.outer(weights, (0, 0.1, 0)), 1e-3
    )

    names = [["glide", "sink"][index % 3 == 0] for index in range(COUNT)]
    crowd.play(names, TIMES + 1)
    alone = [pack.clips[name].pose(time + 1) for name, time in zip(names, TIMES, strict=True)]
    assert_close(crowd.poses(), [numpy.asarray(pose) for pose in alone])
    crowd.rest()
    assert_close(crowd.poses()[-1], numpy.asarray(skeleton.rest), 0)


def test_matrices_are_those_of_the_poses(pack, crowd, skeleton):
    poses, hand = crowd.poses(), skeleton.index("Hand.L")
    expected = numpy.array([model(skeleton, pose, "Hand.L") for pose in poses])
    out = numpy.zeros((COUNT, len(skeleton), 4, 4), numpy.float32)
    assert crowd.model_matrices(out=out) is out
    assert_close(out[:, hand], expected)
    skinning = crowd.skinning_matrices()[:, pack.skins[0].joints.index(hand)]
    assert_close(skinning, expected @ numpy.linalg.inv(model(skeleton, skeleton.rest, "Hand.L")))


@pytest.mark.parametrize("kind", [ik.TwoBone, ik.Chain])
def test_each_hand_reaches_its_own_goal(pack, crowd, skeleton, kind):
    goals = RANDOM.uniform((0.2, 1.1, 0.1), (0.4, 1.4, 0.3), (COUNT, 3))
    goals[20], before = numpy.nan, copy.copy(crowd)
    solved = crowd.solve(kind(skeleton, pack.parts["arm.L"]), goals)
    assert solved.status[20] == ik.Status.INVALID_GOAL and solved.reached.sum() == COUNT - 1
    hands = numpy.array([joint(skeleton, pose, "Hand.L") for pose in crowd.poses()])
    assert_close(hands[solved.reached], goals[solved.reached], 1e-3)
    assert_close(crowd.poses()[20], before.poses()[20], 0)


def test_an_aim_misses_in_degrees(crowd, skeleton):
    head = joint(skeleton, skeleton.rest, "Head")
    solved = crowd.solve(ik.Aim(skeleton, "Head", cone=30), head + numpy.array((5, 0, 0)))
    assert_close(solved.miss, 60, 0.01)
    turn = model(skeleton, crowd.poses()[5], "Head") @ numpy.linalg.inv(
        model(skeleton, skeleton.rest, "Head")
    )
    assert_close(degrees_between(turn[:3, 2], numpy.array((0, 0, 1))), 30, 0.01)


def test_folding_legs_take_their_shapes(dog):
    crowd = ik.Crowd(dog.skeleton, COUNT)
    bones = list(dog.component("hind.L").bones)
    leg = ik.Fold(dog.skeleton, bones)
    goal = joint(dog.skeleton, dog.skeleton.rest, bones[-1]) + numpy.array((0, 0.1, 0))
    pitches = numpy.linspace(-0.5, 0.5, COUNT)
    assert crowd.solve(leg, goal, pitch=pitches).reached.all()
    assert_close(crowd.poses(), leg.solve(dog.skeleton.rest, goal, pitch=pitches).poses, 1e-4)


def test_each_stands_on_its_own_step(pack, crowd, skeleton):
    legs = [ik.TwoBone(skeleton, pack.parts[leg]) for leg in ("leg.L", "leg.R")]
    grounding = ik.Grounding(skeleton, "Hips", legs, softness=0)
    heights = numpy.linspace(0.05, 0.2, COUNT)
    points = crowd.probes(grounding).origins * (1, 0, 1)
    points[:, 0, 1] = heights
    crowd.ground(grounding, points, (0, 1, 0))
    ankles = crowd.model_matrices()[:, skeleton.index("Foot.L"), 1, 3]
    assert_close(ankles, joint(skeleton, skeleton.rest, "Foot.L")[1] + heights, 2e-3)


def test_poses_go_in_and_out(crowd, skeleton):
    other = ik.Crowd(skeleton, COUNT)
    other.set_poses(crowd.poses())
    assert_close(other.poses(), crowd.poses(), 0)
    assert ik.Crowd(skeleton, 0).model_matrices().shape == (0, len(skeleton), 4, 4)


def test_mistakes_are_named_and_change_nothing(pack, crowd, skeleton, dog):
    arm, before = ik.TwoBone(skeleton, pack.parts["arm.L"]), crowd.poses()
    for error, words, call in [
        (ValueError, "`walk`.*`glide`", lambda: crowd.play("walk", 0)),
        (ValueError, "no clip 2", lambda: crowd.play(2, 0)),
        (TypeError, "names or indices", lambda: crowd.play(0.5, 0)),
        (ValueError, "`seconds`", lambda: crowd.play(0, numpy.nan)),
        (ValueError, "`seconds`", lambda: crowd.play(0, TIMES[:5])),
        (ValueError, "`position`", lambda: crowd.solve(arm, numpy.zeros((2, COUNT, 3)))),
        (TypeError, "`pitch`", lambda: crowd.solve(arm, (0, 0, 0), pitch=1)),
        (ValueError, "bones", lambda: ik.Crowd(dog.skeleton, 1).solve(arm, (0, 0, 0))),
        (ValueError, "no skin 9", lambda: crowd.skinning_matrices(9)),
        (ValueError, "`out`", lambda: crowd.model_matrices(out=numpy.zeros(4))),
        (ValueError, "of a pack", lambda: ik.Crowd(skeleton, 1).play(0, 0)),
        (MemoryError, "characters", lambda: ik.Crowd(pack, 10**30)),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert_close(crowd.poses(), before, 0)
