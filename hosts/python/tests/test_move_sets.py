import flexor
import numpy as np
import pytest

HIGH, LOW = (0.3, 1.4, 0.3), (0.2, 1.1, 0.35)


def reach(document, place):
    document.apply(flexor.Edit("arm.L", frame=0, key=True))
    document.apply(flexor.Edit("arm.L.wrist", frame=10, move_to=place))
    return document


def wrist(document):
    return document.evaluate(10).handle("arm.L.wrist").position


def test_each_clip_keeps_its_keys_through_changes_to_the_list(tmp_path):
    document = reach(flexor.Document.open("demo:mannequin"), HIGH)
    document.rename_clip(0, "high")
    assert document.add_clip("low") == "low"
    reach(document, LOW)
    assert document.copy_clip("high") == document.chosen_clip == "high-2"
    document.delete_clip("high")
    document.save(tmp_path / "set.shot")

    again = flexor.Document.open(tmp_path / "set.shot")
    assert again.clip_names == ["high-2", "low"]
    assert wrist(again) == pytest.approx(HIGH, abs=1e-4)
    again.choose_clip(1)
    assert wrist(again) == pytest.approx(LOW, abs=1e-4)
    assert document.undo() and document.clip_names == ["high", "high-2", "low"]
    with pytest.raises(ValueError, match="already has"):
        document.rename_clip("low", "high")
    with pytest.raises(ValueError, match="did you mean"):
        document.choose_clip("lo")


def test_a_folder_is_fitted_and_exported_whole_but_for_its_bad_file(tmp_path):
    for name, place in {"high": HIGH, "low": LOW}.items():
        source = reach(flexor.Document.open("demo:mannequin"), place)
        source.bake().export(tmp_path / f"{name}.glb")
    (tmp_path / "bad.fbx").write_text("no model")
    document = flexor.Document.open(tmp_path / "high.glb")
    document.only_new = True
    added = document.add_clips(tmp_path, tmp_path / "low.glb", repeat=2, lock_feet=True)
    assert added.names == ["low"] == list(document.check_all())
    assert len(added.failures) == 1 and "bad.fbx" in added.failures[0]
    document.copy_clip("low")

    document.bake_all().export(tmp_path / "moves.glb")
    output = flexor.Document.open(tmp_path / "moves.glb")
    assert [clip.name for clip in output.clips] == ["low", "low-2"]
    assert output.clips[1].seconds == pytest.approx(20 / 30)


def test_a_programs_own_poses_are_fitted_to_another_character():
    keyed = reach(flexor.Document.open("demo:mannequin"), HIGH)
    poses = [keyed.evaluate(frame).pose for frame in range(11)]
    clip = flexor.Clip.from_poses(keyed.skeleton, poses, fps=30, name="reach")
    np.testing.assert_allclose(clip.pose(5 / 30), poses[5], atol=1e-5)

    document = flexor.Document.open("demo:mannequin")
    document.set_base("reach", source=flexor.Document(keyed.skeleton, clips=[clip]))
    assert wrist(document) == pytest.approx(HIGH, abs=0.01)
    with pytest.raises(ValueError, match="another skeleton"):
        flexor.Document(flexor.Document.open("demo:dog").skeleton, clips=[clip])
    with pytest.raises(ValueError, match="one pose or more"):
        flexor.Clip.from_poses(keyed.skeleton, [], fps=30)
