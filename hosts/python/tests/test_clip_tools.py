import pytest
from flexor import BakeSettings, Document, Edit


@pytest.fixture
def glide(mannequin, tmp_path):
    """A clip of one second, in which the hips go 1 m ahead and 0.5 m to the left."""
    mannequin.apply(
        Edit("root", frame=0, key=True, ease="linear"),
        Edit("root", frame=30, move_by=(0.5, 0, 1)),
    )
    mannequin.bake().export(tmp_path / "glide.glb")
    return Document.open(tmp_path / "glide.glb")


def test_a_clip_is_trimmed_mirrored_sped_up_and_measured(glide):
    assert glide.measure("flexor").velocity == pytest.approx((0.5, 0, 1), abs=1e-4)
    glide.set_base(range=(10, 30), mirror=True, speed=2)
    assert (glide.last_frame, glide.base_frames) == (10, (10, 30))
    assert glide.measure().velocity == pytest.approx((-1, 0, 2), abs=1e-4)
    glide.bake_settings = BakeSettings(travel="none")
    assert glide.bake_settings.travel == "none"
    assert glide.measure().velocity == pytest.approx((0, 0, 0), abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"range": (0, 31)}, ValueError, "outside"),
        ({"range": (-1, 5)}, ValueError, "outside"),
        ({"range": 5}, TypeError, "`range`"),
        ({"speed": 0}, ValueError, "speed"),
        ({"speed": float("nan")}, ValueError, "speed"),
        ({"range": (3, 4), "cycle": True}, ValueError, "no cycle"),
    ],
)
def test_what_cannot_be_done_raises_and_changes_nothing(glide, settings, error, words):
    with pytest.raises(error, match=words):
        glide.set_base(**settings)
    assert glide.last_frame == 0
