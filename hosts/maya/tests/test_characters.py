"""Limbs built on whole skeletons move as the wheel moves the whole character."""

from pathlib import Path

import flexor
import numpy as np
import pytest
import scenes
from flexor_maya.logic import attributes
from maya import cmds
from numpy.testing import assert_allclose

SHARED = Path(__file__).parents[4] / "shared" / "characters"
FILES = [
    "fbx/Male_Adult_17.fbx",
    "gltf/human-male.glb",
    "gltf/horse-animations.glb",
    "gltf/Fox.glb",
]
SOURCES = ["demo:mannequin", "demo:dog"] + [
    pytest.param(
        SHARED / name,
        id=name,
        marks=pytest.mark.skipif(not SHARED.is_dir(), reason="needs ../shared/characters"),
    )
    for name in FILES
]
# From metres with Y up to centimetres, off the origin and facing aside.
SCENES = {
    "y": scenes.moved((0, 90, 0), (-900, 0, 400), 100),
    "z": scenes.moved((90, 0, 0), (700, -300, 0), 100),
}


def joints_of(source):
    """The skeleton under the top bone of a character's hips, without its scales."""
    rig = flexor.Document.open(source).rig
    parents, matrices = rig.skeleton.parents, rig.skeleton.model_matrices()

    def top(bone):
        return bone if parents[bone] is None else top(parents[bone])

    kept = [n for n in range(len(parents)) if top(n) == top(rig.component("hips").bones[0])]
    return flexor.Skeleton.from_matrices(
        [rig.skeleton.names[bone] for bone in kept],
        [kept.index(parents[bone]) if parents[bone] in kept else None for bone in kept],
        [scenes.moved(by=np.array(matrices[bone])[:3, 3]).T for bone in kept],
    )


def edits_of(limb):
    first, second, end, size = *limb.handles[:2], limb.end_handle, limb.size
    yield flexor.Edit(end.path, move_by=size * np.array([0.1, 0.25, 0.15]))
    yield flexor.Edit(first.path, rotate_by=((0.6, 0, 0.8), 20))
    yield flexor.Edit(f"{limb.name}.pole", move_by=(0.2 * size, 0, 0))
    yield flexor.Edit(end.path, rotate_by=((0.8, 0.6, 0), 50))
    yield flexor.Edit(second.path, scale_by=(1.2, 1, 1))
    for name, value in {"roll": 30, "bank": 10, "bow": 15, "twist": 10, "pitch": 0.3}.items():
        if any(channel.name == name for channel in limb.channels):
            yield flexor.Edit(limb.name, set={name: value})


def flags_of(edit, to_maya):
    if edit.set:
        return {"setValue": next(iter(edit.set.items()))}
    flags = {"handle": edit.on.rpartition(".")[2]}
    if edit.move_by:
        return flags | {"moveBy": edit.move_by @ to_maya[:3, :3]}
    if edit.rotate_by:
        return flags | {"rotateBy": (*(edit.rotate_by[0] @ to_maya[:3, :3]), edit.rotate_by[1])}
    return flags | {"scaleBy": edit.scale_by}


@pytest.mark.parametrize("up", SCENES)
@pytest.mark.parametrize("source", SOURCES)
def test_every_joint_goes_where_the_whole_character_has_it(source, up, maya):
    skeleton, to_maya = joints_of(source), SCENES[up]
    rig = flexor.Rig.find(skeleton)
    limbs = [one for one in rig.components if one.kind in ("limb", "fold")]
    cmds.upAxis(axis=up)
    paths = scenes.character(skeleton, to_maya, random=np.random.default_rng(3))
    rest = [scenes.world(path) for path in paths]
    shapes = cmds.flexorBuild(min(paths))
    assert len(shapes) == len(limbs) == 4
    assert_allclose([scenes.world(path) for path in paths], rest, atol=1e-9)

    whole = flexor.Channels(rig)

    def expected():
        poses = zip(skeleton.model_matrices(), whole.evaluate().model_matrices(), strict=True)
        since = [np.linalg.inv(np.transpose(old)) @ np.transpose(new) for old, new in poses]
        return rest @ np.linalg.inv(to_maya) @ np.array(since) @ to_maya

    def compare():
        found, wanted = np.array([scenes.world(path) for path in paths]), expected()
        length = 100 * min(limb.size for limb in limbs)
        assert_allclose(found[:, 3], wanted[:, 3], atol=1e-4 * length, rtol=0)
        assert_allclose(found[:, :3], wanted[:, :3], atol=1e-3, rtol=0)

    size, hips = limbs[0].size, rig.component("hips").bones[0]
    whole.apply(flexor.Edit("hips", move_by=(0.03 * size, -0.15 * size, 0)))
    whole.apply(flexor.Edit("hips", rotate_by=((0.3, 1, 0.1), 12)))
    # As in Maya, moving the body rewrites no limb's channels.
    for limb in limbs:
        whole.set(limb.name, {channel.name: channel.default for channel in limb.channels})
    scenes.carry(paths[hips], expected()[hips])
    compare()

    for limb in limbs:
        shape = next(one for one in shapes if limb.name.replace(".", "_") in one)
        for edit in edits_of(limb):
            whole.apply(edit)
            cmds.flexorEdit(shape, **flags_of(edit, to_maya))
        compare()
    assert not [message for message in maya.messages if message.startswith("Error")]


def test_the_attributes_are_just_the_channels_that_limbs_have():
    seen = {}
    for name in ("arm.L", "leg.L", "hind.L", "fore.L", "wing"):
        for count in range(3, attributes.MOST_JOINTS + 1):
            bones = [f"bone{index}" for index in range(count + 1)]
            offsets = [(0, -10, 3 * (-1) ** index) for index in range(count + 1)]
            skeleton = flexor.Skeleton(bones, [None, *range(count)], flexor.Pose(offsets))
            kind = "limb" if count == 3 else "fold"
            fields = {"kind": kind, "bones": bones[1:], "blade": bones[0]}
            limb = flexor.Rig(skeleton, {"components": {name: fields}}).components[0]
            seen |= {channel.name: channel for channel in limb.channels}
    assert seen.keys() == attributes.NAME_OF.keys()
    for attribute in attributes.BY_NAME.values():
        channel = seen[attribute.channel]
        units = {"degrees": "angle", "length": "distance", "factor": "factor"}
        assert attribute.unit == units[channel.unit]
        assert attribute.to_channel(attribute.default) == channel.default or channel.name == "path"
        for own, given in zip(
            (attribute.minimum, attribute.maximum), (channel.minimum, channel.maximum), strict=True
        ):
            assert (
                abs(given) == 1e9 if own is None else np.isclose(attribute.to_channel(own), given)
            )
