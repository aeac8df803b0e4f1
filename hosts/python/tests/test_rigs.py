import copy
import math
import pickle
from dataclasses import replace

import numpy
import pytest
from flexor import Channels, Edit, Mesh, Pose, Rig, Shape, Skeleton
from geometry import assert_close, carry, joint, matrix, model

Z_UP_CENTIMETRES = matrix(axis=(1, 0, 0), degrees=90, scale=100)
TARGET = (0.35, 1.3, 0.3)


def test_matrices_come_back_as_they_went_in():
    matrices = [matrix((1, 2, 3), (1, 1, 0), 50, 2), matrix((0, 1, 0), (0, 0, 1), 20, (-1, 1, 1))]
    skeleton = Skeleton.from_matrices(["child", "top"], numpy.array([1, -1]), matrices)
    assert (skeleton.names, skeleton.parents) == (("child", "top"), (1, None))
    assert_close(skeleton.model_matrices(), matrices)
    assert_close(model(skeleton, skeleton.rest, "child"), matrices[0])
    assert_close(skeleton.inverse_rest_matrices(), numpy.linalg.inv(matrices))
    local = skeleton.pose_from_matrices(skeleton.rest.local_matrices(), space="local")
    assert_close(skeleton.model_matrices(local), matrices)
    rest = skeleton.rest
    assert Pose.from_array(numpy.asarray(rest)) == rest
    assert Pose.from_array([rest[0], rest[1]]) == rest
    assert Pose(rest.translations, rest.rotations, rest.scales) == rest


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: Pose([(0, 0, 0), (0, math.nan, 0)]), r"translations\[1\]"),
        (lambda: Pose([(0, 0, 0)], [(0, 0, 0, 0)]), "length 0"),
        (lambda: Pose([(0, 0, 0)], scales=[]), "0 scales"),
        (lambda: Skeleton("ab", [1, 0], Pose([(0, 0, 0)] * 2)), "ancestor|cycle"),
        (lambda: Skeleton("a", [-2], Pose([(0, 0, 0)])), r"parents\[0\]"),
        (lambda: Skeleton.from_matrices("a", [None], [matrix((1, 2, 3)).T]), "last column"),
        (lambda: Skeleton.from_matrices("a", [None], []), "0 bones"),
        (lambda: Skeleton.from_matrices("ab", [None, 0], [matrix(scale=0), matrix()]), "nothing"),
    ],
)
def test_bad_arrays_are_named(build, words):
    with pytest.raises(ValueError, match=words):
        build()


def test_a_rig_is_the_same_in_centimetres_with_z_up(rig, skeleton):
    matrices = Z_UP_CENTIMETRES @ numpy.array(skeleton.model_matrices())
    turned = Rig.find(
        Skeleton.from_matrices(skeleton.names, skeleton.parents, matrices), up=(0, 0, 1)
    )
    assert_close([turned.up, turned.forward], [(0, 0, 1), (0, -1, 0)])
    joints = []
    for one, scene in [(rig, matrix()), (Rig(turned.skeleton, turned.to_text()), Z_UP_CENTIMETRES)]:
        channels = Channels(one)
        channels.apply(Edit("hips", move_by=carry(scene, (0, -0.2, 0))))
        channels.apply(Edit("arm.L.wrist", move_to=carry(scene, (0.3, 1.1, 0.3)), mirror=True))
        joints.append(numpy.array(channels.evaluate().model_matrices())[:, :3, 3])
    assert_close(joints[1], carry(Z_UP_CENTIMETRES, joints[0]), 5e-3)


def test_a_sole_is_measured_once_and_kept_in_the_text(skeleton):
    ankle, ball = (joint(skeleton, skeleton.rest, b) * (1, 0, 1) for b in ("Foot.L", "Toes.L"))
    ahead = (ball - ankle) / numpy.linalg.norm(ball - ankle)
    heel, toe, aside = ankle - 0.15 * ahead, ankle + 0.35 * ahead, numpy.cross(ahead, (0, 0.05, 0))
    sole = [heel - aside, heel + aside, toe - aside, toe + aside]
    points = numpy.array([*sole, *numpy.add(sole, (0, 0.1, 0))])
    bones = numpy.full((8, 1), skeleton.index("Foot.L"))
    boot = Mesh(points=points, triangles=[], bones=bones, weights=numpy.ones((8, 1)))
    posed = Channels(Rig(skeleton, Rig.find(skeleton, meshes=[boot]).to_text())).evaluate()
    assert_close(posed.pivot("leg.L", "heel"), heel)
    assert_close(posed.pivot("leg.L", "toe"), toe)
    with pytest.raises(ValueError, match=r"bones\[0\]\[0\]"):
        Rig.find(skeleton, meshes=[replace(boot, bones=bones + 999)])


def test_a_files_rig_keeps_its_soles_through_a_pickle(rig):
    again = pickle.loads(pickle.dumps(rig))
    assert again.skeleton.rest == rig.skeleton.rest
    heels = [Channels(one).evaluate().pivot("leg.R", "heel") for one in (rig, again)]
    assert_close(*heels, 1e-6)


def test_a_wrong_type_is_a_type_error(rig, mannequin):
    for call in (
        lambda: Skeleton("a", [None], [(0, 0, 0)]),
        lambda: Channels("rig"),
        lambda: Channels(rig).evaluate(numpy.asarray(rig.skeleton.rest)),
        lambda: mannequin.apply([Edit("hips", key=True)]),
    ):
        with pytest.raises(TypeError):
            call()


def test_descriptions_are_checked(rig, skeleton):
    assert Rig(skeleton, rig.description).to_text() == rig.to_text()
    with pytest.raises(ValueError, match="version"):
        Rig(skeleton, rig.to_text().replace("version = 1", "version = 99"))
    with pytest.raises(ValueError, match='did you mean "Hips"'):
        Rig(skeleton, {"components": {"hips": {"kind": "bone", "bones": ["Hipz"]}}})
    with pytest.raises(ValueError, match="unknown field `bone`"):
        rig.corrected({"components": {"hips": {"bone": "Hips"}}})
    with pytest.raises(ValueError, match="rig:2"):
        rig.corrected("[components.hips]\nmix = 'fk-on-ik'")
    fewer = rig.corrected("version = 1\n[components.head]\nbones = []")
    assert len(fewer.components) == len(rig.components) - 1
    assert Rig(skeleton, {"version": 1}).components == ()


def test_a_component_describes_itself(dog):
    leg = dog.component("HIND.l")
    assert (leg.name, leg.kind, leg.other_side) == ("hind.L", "fold", "hind.R")
    assert (leg.has_foot, leg.default_space, leg.end_handle.path) == (True, "world", "hind.L.foot")
    assert [handle.name for handle in leg.handles] == ["hip", "knee", "hock", "foot", "pole"]
    assert dog.skeleton.names[leg.bones[2]] == "Hock.L"
    facts = {c.name: (c.default, c.unit, c.role, c.is_pose) for c in leg.channels}
    assert facts["path"] == (1, "factor", "setting", False)
    assert facts["bow"] == (0, "degrees", "setting", True)
    assert facts["goal.y"] == (0, "length", "ik", True)
    assert facts["knee.length"] == (1, "factor", "fk", True)
    assert dog.component("bone:Jaw").kind == "bone"


def test_floats_alone_carry_a_pose(rig):
    edited, typed = Channels(rig), Channels(rig)
    edited.apply(Edit("arm.L.wrist", move_to=TARGET))
    typed.set("arm.L", edited.get("arm.L"))
    for path in (0, 1):
        typed.set("arm.L", {"path": path})
        assert_close(joint(rig.skeleton, typed.evaluate().pose, "Hand.L"), TARGET)


def test_channels_are_set_all_or_none_or_clamped(rig):
    channels = Channels(rig)
    before = copy.copy(channels)
    with pytest.raises(ValueError, match="path"):
        channels.set("arm.L", {"goal.x": 0.1, "path": 1.5})
    with pytest.raises(ValueError, match="NaN"):
        channels.set("arm.L", {"goal.x": 0.1, "path": math.nan}, clamp=True)
    assert channels.get("arm.L") == before.get("arm.L")
    channels.set("arm.L", {"path": 1.5}, clamp=True)
    assert (channels.get("arm.L")["path"], before.get("arm.L")["path"]) == (1, 0)


def test_a_hold_and_a_space_are_carried_over(rig):
    edited, typed = Channels(rig), Channels(rig)
    wrists = [edited.evaluate().position(hand) for hand in ("Hand.L", "Hand.R")]
    edited.apply(Edit("arm.L", pin_until=0))
    edited.apply(Edit("arm.R", space="world"))
    edited.apply(Edit("hips", move_by=(0, -0.1, 0)))
    for component in rig.components:
        typed.set(component.name, edited.get(component.name))
    typed.set_hold("arm.L", edited.hold("arm.L"))
    typed.set_space("arm.R", edited.space("arm.R"))
    assert_close([typed.evaluate().position(hand) for hand in ("Hand.L", "Hand.R")], wrists)
    typed.apply(Edit("arm.L", unpin=True))
    assert typed.hold("arm.L") is None


def test_channels_are_offsets_from_a_base(rig):
    moved = Channels(rig)
    moved.apply(Edit("arm.L.wrist", move_to=TARGET))
    base, channels = moved.evaluate().pose, Channels(rig)
    assert channels.evaluate(base).pose == base
    channels.apply(Edit("arm.L.wrist", move_by=(0, 0.05, 0)), base)
    assert_close(channels.evaluate(base).position("Hand.L"), numpy.add(TARGET, (0, 0.05, 0)))
    with pytest.raises(ValueError, match="has 1 bones"):
        channels.evaluate(Pose([(0, 0, 0)]))


def test_a_shape_stays_where_its_mesh_was(rig):
    wrist = Channels(rig).evaluate().handle("arm.L.wrist")
    points = numpy.eye(3)
    shaped = rig.with_shape("arm.L.wrist", Shape.from_mesh(points, [(0, 1, 2)], wrist))
    stored = Rig(rig.skeleton, shaped.to_text()).shape("arm.L.wrist")
    assert_close(carry(numpy.array(wrist.matrix), stored.points), points)
    assert shaped.with_shape("arm.L.wrist", None).to_text() == rig.to_text()


def test_a_component_says_what_it_is_whatever_its_name(rig, dog):
    def parts(one):
        return {own.bones: (own.role, own.side, own.place) for own in one.components}

    named = {own.name: (own.role, own.side, own.place) for own in rig.components + dog.components}
    assert named["hips"] == ("hips", None, None)
    assert named["arm.L"] == ("arm", "left", None)
    assert named["fore.R"] == ("leg", "right", "fore")

    description = rig.description
    fields = description["components"]
    description["components"] = {
        f"part{at}": fields[own.name] | {"role": own.role, "side": own.side, "place": own.place}
        for at, own in enumerate(rig.components)
    }
    renamed = Rig(rig.skeleton, Rig(rig.skeleton, description).to_text())
    assert parts(renamed) == parts(rig)
    left, right = (own for own in renamed.components if own.role == "leg")
    assert (left.other_side, right.other_side) == (right.name, left.name)
