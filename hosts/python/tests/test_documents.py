import json
import math
import struct
from concurrent.futures import ThreadPoolExecutor

import flexor
import numpy
import pytest
from flexor import BakeSettings, Document, Edit
from geometry import assert_close, joint

TARGET = (0.35, 1.3, 0.3)


def reach(document):
    document.apply(Edit("arm.L", set={"path": 1}), Edit("arm.L.wrist", frame=20, move_to=TARGET))


def test_a_wrist_travels_straight_to_its_target(mannequin):
    reach(mannequin)
    start = joint(mannequin.skeleton, mannequin.skeleton.rest, "Hand.L")
    poses = mannequin.poses([[0, 10, 20]])
    assert poses.shape == (1, 3, len(mannequin.skeleton), 10)
    hands = [joint(mannequin.skeleton, pose, "Hand.L") for pose in poses[0]]
    assert_close(hands, [start, (start + TARGET) / 2, TARGET])
    assert_close(mannequin.evaluate(20).position("Hand.L"), TARGET)
    assert_close(mannequin.channels(20).evaluate().handle("arm.L").position, TARGET)
    assert [(key.frame, key.ease) for key in mannequin.keys("arm.L")] == [
        (0, "smooth"),
        (20, "smooth"),
    ]


EVERY_OPERATION = [
    ("arm.L.wrist", 2, {"move_by": (-0.1, 0.2, 0.1), "mirror": True}, None),
    ("arm.L.wrist", 4, {"move_to": (0.6, 1.1, 0.5), "pull": True, "ease": "linear"}, None),
    ("head.head", 4, {"rotate_by": ((0, 1, 0), 30)}, "rotate_by={axis=[0,1,0],degrees=30}"),
    ("arm.R.wrist", 6, {"rotate_to": (0, 0.6, 0, 0.8)}, None),
    ("arm.R.elbow", 7, {"scale_by": 1.2}, None),
    ("leg.L", 3, {"set": {"roll": 20}}, "set={roll=20}"),
    ("arm.R", 8, {"space": "bone:Head"}, None),
    ("leg.R", 1, {"pin_until": 5, "pivot": "toe", "fade": 1, "to": "bone:Root"}, None),
    ("leg.L", 6, {"pin_until": 9}, None),
    ("leg.L", 7, {"unpin": True}, None),
    ("pose", 10, {"flip": True}, None),
    ("arm.L", 11, {"mirror_from": "right"}, None),
    ("arm.L", 12, {"copy_from": 2}, None),
    ("arm.L", 12, {"move_key": 13}, None),
    ("arm.L", 11, {"delete_key": True}, None),
    ("spine", 14, {"key": True}, None),
    ("pose", 16, {"reset": True}, None),
]


def test_each_edit_does_what_a_script_does(mannequin, tmp_path):
    script = ""
    for on, frame, keywords, line in EVERY_OPERATION:
        mannequin.apply(Edit(on, frame=frame, **keywords))
        line = line or "\n".join(f"{key}={json.dumps(value)}" for key, value in keywords.items())
        script += f"[[edit]]\non='{on}'\nframe={frame}\n{line}\n"
    (tmp_path / "all.toml").write_text(script)
    scripted = Document.open("demo:mannequin")
    scripted.apply_script(tmp_path / "all.toml")
    assert numpy.array_equal(mannequin.poses(range(17)), scripted.poses(range(17)))


def test_edits_are_all_or_none_and_one_undo_step(mannequin):
    with pytest.raises(ValueError, match=r'did you mean "arm\.L\.wrist"'):
        mannequin.apply(Edit("hips", move_by=(0, -0.1, 0)), Edit("arm.L.wirst", move_to=TARGET))
    reach(mannequin.copy())
    assert mannequin.apply() == [] and not mannequin.undo()
    reach(mannequin)
    assert mannequin.undo() and mannequin.keys("arm.L") == []
    assert mannequin.redo() and mannequin.last_frame == 20


def test_a_target_out_of_reach_warns(mannequin):
    [warning] = mannequin.apply(Edit("arm.L.wrist", frame=3, move_to=(5, 1, 0)))
    assert (warning.kind, warning.on, warning.frame) == ("out-of-reach", "arm.L.wrist", 3)
    wrist = mannequin.evaluate(3).position("Hand.L")
    assert_close(warning.amount, math.dist(wrist, (5, 1, 0)), 1e-4)


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({}, TypeError, "exactly one"),
        ({"key": True, "reset": True}, TypeError, "key, reset"),
        ({"move_to": (1, 2)}, ValueError, "move_to"),
        ({"move_to": (1, 2, math.nan)}, ValueError, "finite"),
        ({"move_to": "abc"}, TypeError, "numbers"),
        ({"rotate_by": (0, 0, 1)}, TypeError, "axis, degrees"),
        ({"rotate_by": 40}, TypeError, "axis, degrees"),
        ({"key": True, "frame": -1}, ValueError, "frame"),
        ({"key": True, "frame": 1.5}, TypeError, "whole"),
        ({"key": True, "ease": "bouncy"}, ValueError, "bouncy.*smooth"),
        ({"key": True, "pivot": "toe"}, TypeError, "pin_until"),
        ({"space": "moon"}, ValueError, "moon"),
        ({"set": {"path": 2}}, ValueError, "0 to 1"),
    ],
)
def test_a_bad_edit_says_why(mannequin, keywords, error, words):
    with pytest.raises(error, match=words):
        mannequin.apply(Edit("arm.L", **keywords))


def test_an_edit_copies_numpy_values():
    target = numpy.array([1, 2, 3], numpy.float32)
    edit = Edit("hips", frame=numpy.int64(4), move_to=target)
    target[0] = 9
    assert repr(edit) == "Edit('hips', frame=4, move_to=(1.0, 2.0, 3.0))"
    assert Edit("hips", scale_by=numpy.array(2.0)).scale_by == (2, 2, 2)


def test_a_change_of_rate_keeps_keys_at_their_times(mannequin):
    reach(mannequin)
    mannequin.fps = 60
    baked = mannequin.bake()
    assert (baked.frames, baked.fps) == (41, 60)


def test_a_saved_shot_bakes_to_the_same_bytes(mannequin, tmp_path):
    mannequin.fps = 20
    reach(mannequin)
    mannequin.bake_settings = BakeSettings(name="Reach", fps=40, springs=True, wind=(1, 0, 0))
    baked = mannequin.bake()
    assert (baked.frames, baked.fps, baked.clip.name, baked.clip.seconds) == (41, 40, "Reach", 1)
    baked.export(tmp_path / "one.glb")
    mannequin.save(tmp_path / "réach.shot")
    opened = Document.open(tmp_path / "réach.shot")
    assert opened.bake_settings == mannequin.bake_settings
    opened.bake().export(tmp_path / "two.glb")
    glb = (tmp_path / "one.glb").read_bytes()
    assert glb == (tmp_path / "two.glb").read_bytes()
    [length] = struct.unpack_from("<I", glb, 12)
    assert json.loads(glb[20 : 20 + length])["animations"][-1]["name"] == "Reach"
    assert opened.bake(BakeSettings()).frames == 21 and opened.bake_settings.fps == 40


@pytest.mark.parametrize("extension", ["fbx", "bvh", "vrma"])
def test_other_formats_play_the_bake(mannequin, tmp_path, extension):
    reach(mannequin)
    path = tmp_path / f"reach.{extension}"
    warnings = mannequin.bake().export(path)
    assert any("no mesh" in warning for warning in warnings) == (extension == "bvh")
    opened = Document.open(path)
    [clip] = opened.clips
    wrist = joint(opened.skeleton, clip.pose(clip.seconds), "Hand.L")
    assert numpy.linalg.norm(numpy.subtract(wrist, TARGET)) < 1e-3


def test_a_reduced_bake_is_smaller(mannequin, tmp_path):
    reach(mannequin)
    for name, reduce in ("whole", None), ("reduced", 1):
        mannequin.bake(BakeSettings(fps=240, reduce=reduce)).export(tmp_path / name)
    assert (tmp_path / "reduced").stat().st_size < (tmp_path / "whole").stat().st_size


def test_keys_ride_on_a_clip_of_its_own_or_of_another(mannequin, tmp_path):
    reach(mannequin)
    mannequin.bake().export(tmp_path / "reach.glb")
    opened = Document.open(tmp_path / "reach.glb")
    [clip] = opened.clips
    assert_close(joint(opened.skeleton, clip.pose(clip.seconds), "Hand.L"), TARGET)
    assert numpy.array_equal(clip.poses([0.25])[0], clip.pose(0.25))
    opened.set_base("flexor")
    assert_close(opened.evaluate(20).position("Hand.L"), TARGET)
    opened.set_base(None)
    assert opened.last_frame == 0

    other = Document.open("demo:mannequin")
    other.set_base(0, source=opened, repeat=2)
    assert other.last_frame >= 40
    assert_close(other.evaluate(19).position("Hand.L"), TARGET, 0.01)
    assert other.undo() and not other.undo()
    with pytest.raises(ValueError, match="no clip"):
        opened.set_base("walk")


def test_the_default_clip_is_the_first_that_moves(mannequin, tmp_path):
    mannequin.bake().export(tmp_path / "still.glb")
    still = Document.open(tmp_path / "still.glb")
    reach(still)
    still.bake().export(tmp_path / "both.glb")
    both = Document.open(tmp_path / "both.glb")
    assert (mannequin.default_clip, both.default_clip) == (None, 1)
    mannequin.set_base(source=both)
    assert mannequin.last_frame >= 20


def test_a_figure_is_picked_by_name(mannequin):
    assert mannequin.figures == [mannequin.figure]
    assert mannequin.set_figure(mannequin.figure) == []
    with pytest.raises(ValueError, match="no figure"):
        mannequin.set_figure("Nobody")


def test_a_loop_ends_as_it_began(mannequin):
    mannequin.apply(Edit("arm.L.wrist", move_to=TARGET), Edit("arm.L", frame=20, reset=True))
    mannequin.set_looping(True)
    assert mannequin.looping
    assert_close(mannequin.evaluate(20).position("Hand.L"), TARGET)


def test_a_check_finds_a_foot_under_the_floor(mannequin):
    assert mannequin.check() == []
    mannequin.apply(Edit("pose", key=True), Edit("hips", frame=9, move_by=(0, -0.3, 0)))
    mannequin.apply(Edit("leg.L.ankle", frame=9, move_by=(0, -0.1, 0)))
    [fault] = [fault for fault in mannequin.check() if fault.kind == "under-floor"]
    assert (fault.component, fault.last_frame) == ("leg.L", 9)
    assert_close(fault.amount, 0.1, 0.01)
    assert "locked" in mannequin.lock_feet()[0]


def test_a_rig_is_corrected_and_undone(mannequin):
    assert mannequin.rig is mannequin.rig
    mannequin.set_rig(mannequin.rig.corrected({"components": {"arm.L": {"mix": "fk-on-ik"}}}))
    assert mannequin.rig.component("arm.L").mix == "fk-on-ik"
    mannequin.undo()
    assert mannequin.rig.component("arm.L").mix == "synced"


def test_a_skeleton_from_arrays_is_baked_and_exported(skeleton, tmp_path):
    wrist = joint(skeleton, skeleton.rest, "Hand.L")
    hand = [[skeleton.index("Hand.L")]] * 3
    points = wrist + 0.05 * numpy.eye(3)
    mesh = flexor.Mesh(points=points, triangles=[(0, 1, 2)], bones=hand, weights=[[1]] * 3)
    document = Document(skeleton, meshes=[mesh])
    reach(document)
    document.bake().export(tmp_path / "own.glb")
    opened = Document.open(tmp_path / "own.glb")
    assert_close(joint(opened.skeleton, opened.clips[0].pose(9), "Hand.L"), TARGET)
    with pytest.raises(ValueError, match="export it"):
        document.save(tmp_path / "own.shot")


def test_files_fail_with_ordinary_exceptions(mannequin, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.glb"):
        Document.open(tmp_path / "none.glb")
    with pytest.raises(FileNotFoundError, match=r"none\.toml"):
        mannequin.apply_script(tmp_path / "none.toml")
    with pytest.raises(OSError, match="folder"):
        mannequin.bake().export(tmp_path / "nowhere/out.glb")
    with pytest.raises(OSError, match="folder"):
        mannequin.save(tmp_path / "nowhere/out.shot")
    (tmp_path / "cut.glb").write_bytes(b"glTF\2\0\0\0")
    with pytest.raises(ValueError, match=r"cut\.glb"):
        Document.open(tmp_path / "cut.glb")
    with pytest.raises(ValueError, match="finite"):
        mannequin.evaluate(math.nan)
    with pytest.raises(ValueError, match="finite"):
        mannequin.poses([0, math.inf])


def test_threads_share_a_document(mannequin):
    def work(frame):
        mannequin.apply(Edit("hips", frame=frame, key=True))
        return mannequin.bake().frames > frame

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(16)))
    assert [key.frame for key in mannequin.keys("hips")] == list(range(16))


def test_the_face_is_keyed_and_baked(tmp_path):
    mesh = {
        "primitives": [{"attributes": {}, "targets": [{}, {}]}],
        "extras": {"targetNames": ["smile", "frown"]},
    }
    model = {"asset": {"version": "2.0"}, "nodes": [{"mesh": 0}], "meshes": [mesh]}
    (tmp_path / "head.gltf").write_text(json.dumps(model))
    document = Document.open(tmp_path / "head.gltf")
    document.apply(Edit("face", set={"smile": 0}), Edit("face", frame=30, set={"smile": 1}))
    assert document.face(15) == {"smile": 0.5, "frown": 0}
    assert [key.frame for key in document.keys("face")] == [0, 30]
    assert document.bake().clip.named_values(0.5) == {"smile": 0.5}
