"""Slips that a script makes, and what Python programs expect of any object."""

import copy
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
from flexor import BakeSettings, Camera, Channels, Controls, Document, Edit, Limb, Rig, ik
from geometry import assert_close

ARM = ["UpperArm.L", "Forearm.L", "Hand.L"]

WRONG_TYPES = [
    ("`on`", lambda d: Edit(5, key=True)),
    ("`space`", lambda d: Edit("arm.L", space=5)),
    ("`to`", lambda d: Edit("arm.L", pin_until=5, to=3)),
    ("`frame`", lambda d: Edit("arm.L", key=True, frame=None)),
    ("`pin_until`", lambda d: Edit("arm.L", pin_until=True)),
    ("`key`.*`frame`", lambda d: Edit("arm.L", key=24)),
    ("`delete_key`.*`frame`", lambda d: Edit("arm.L", delete_key=24)),
    ("`set`", lambda d: Edit("arm.L", set="path")),
    ("`settings`", lambda d: d.bake("Reach")),
    ("`fps`", lambda d: d.bake(BakeSettings(fps="30"))),
    ("`source`", lambda d: d.set_base("Walk", source="walk.glb")),
    ("`clip`", lambda d: d.set_base(d.bake().clip)),
    ("text or a dict", lambda d: d.rig.corrected(Path("rig.toml"))),
    ("`shape`", lambda d: d.rig.with_shape("hips", "circle")),
    (r"`meshes\[0\]`", lambda d: Rig.find(d.skeleton, meshes=[numpy.eye(3)])),
    ("`values`", lambda d: Channels(d.rig).set("arm.L", [1.0])),
    ("`hold`", lambda d: Channels(d.rig).set_hold("arm.L", (1, 2, 3))),
    ("`rig`", lambda d: Limb.from_rig(d.skeleton)),
    ("`skeleton`", lambda d: ik.TwoBone(d, ARM)),
    ("`skeleton`", lambda d: ik.Body(d.rig, "Hips", ARM)),
    ("`skeleton`", lambda d: ik.model_matrices(d, d.skeleton.rest)),
    ("`joints`", lambda d: ik.TwoBone(d.skeleton, "arm.L")),
    ("`bones`", lambda d: ik.Aim(d.skeleton, ["Neck", "Head"])),
    ("`cone`", lambda d: ik.Aim(d.skeleton, "Head", cone="wide")),
    (r"`limits\['Hand.L'\]`", lambda d: ik.Chain(d.skeleton, ARM, limits={"Hand.L": 30})),
    (r"`legs\[0\]`", lambda d: ik.Grounding(d.skeleton, "Hips", [ARM, ARM])),
]


@pytest.mark.parametrize(("words", "call"), WRONG_TYPES, ids=[words for words, _ in WRONG_TYPES])
def test_a_wrong_type_is_named(mannequin, words, call):
    with pytest.raises(TypeError, match=words):
        call(mannequin)


def test_numpy_scalars_pass_for_python_ones(mannequin):
    mannequin.apply(Edit(numpy.str_("arm.L"), frame=numpy.int8(30), key=numpy.True_))
    assert mannequin.bake(BakeSettings(fps=numpy.float32(60), springs=0)).frames == 61
    skeleton = mannequin.skeleton
    aim = ik.Aim(skeleton, numpy.int64(skeleton.index("Head")), cone=numpy.float32(80))
    assert aim.solve(skeleton.rest, (1, 2, 5)).reached


def test_a_misspelt_setting_raises(mannequin):
    with pytest.raises(AttributeError, match="fsp"):
        mannequin.fsp = 24
    with pytest.raises(AttributeError, match="selection"):
        Controls(mannequin.rig).selection = "hips"


def test_a_source_without_a_clip_is_refused(mannequin):
    with pytest.raises(ValueError, match="need a clip"):
        mannequin.set_base(None, source=Document.open("demo:dog"))


def test_a_tool_can_deep_copy_its_state(mannequin):
    skeleton, baked = mannequin.skeleton, mannequin.bake()
    camera, arm = Camera.look_at((0, 1, 3), (0, 1, 0)), ik.TwoBone(skeleton, ARM)
    unchanging = [skeleton, mannequin.rig, mannequin.evaluate(0), baked, baked.clip, camera, arm]
    *same, document, _ = copy.deepcopy([*unchanging, mannequin, ik.GroundingState()])
    assert same == unchanging
    document.apply(Edit("arm.L", frame=5, key=True))
    assert not mannequin.keys("arm.L")
    with pytest.raises(TypeError, match="Controls"):
        copy.copy(Controls(mannequin.rig))


def test_a_repr_says_what_it_holds(mannequin):
    mannequin.apply(Edit("arm.L", frame=12, key=True))
    assert repr(mannequin).endswith(f"{len(mannequin.skeleton)} bones, frames 0 to 12 at 30 fps>")
    assert repr(mannequin.bake()) == "<flexor.Baked of 13 frames at 30 fps>"


def test_the_solvers_need_no_import_of_their_own():
    code = "import flexor, sys; assert 'numpy' not in sys.modules; flexor.ik.TwoBone"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_long_bake_fits_its_threads_stacks(mannequin):
    start, end = numpy.array([(0.35, 1.3, 0.3), (0.2, 1.1, 0.25)])
    mannequin.apply(
        Edit("arm.L", frame=0, set={"path": 1}),
        Edit("arm.L.wrist", frame=0, move_to=start),
        Edit("arm.L.wrist", frame=600, move_to=end),
    )
    skeleton = mannequin.skeleton
    middle = ik.model_matrices(skeleton, mannequin.bake().clip.poses(10))
    assert_close(middle[skeleton.index("Hand.L"), :3, 3], (start + end) / 2)
