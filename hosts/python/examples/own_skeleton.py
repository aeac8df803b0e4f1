"""Rigs a skeleton from arrays, in centimetres with Z up, and drives it as a host would."""

import flexor

skeleton = flexor.Skeleton(
    names=["pelvis", "thigh", "shin", "foot"],
    parents=[None, 0, 1, 2],
    rest=flexor.Pose([(0, 0, 95), (10, 0, 0), (0, -3, -45), (0, 3, -42)]),
)
description = {
    "up": (0, 0, 1),
    "forward": (0, -1, 0),
    "components": {
        "hips": {"kind": "bone", "bones": ["pelvis"]},
        "leg.L": {"kind": "limb", "bones": ["thigh", "shin", "foot"]},
    },
}
rig = flexor.Rig(skeleton, description)

# A host keeps the rig as text, and the channels as its own keyable floats.
channels = flexor.Channels(flexor.Rig(skeleton, rig.to_text()))
channels.apply(flexor.Edit("hips", move_by=(0, 0, -20)))
channels.apply(flexor.Edit("leg.L.ankle", move_by=(0, -25, 0)))
for channel, value in zip(
    rig.component("leg.L").channels, channels.get("leg.L").values(), strict=True
):
    if abs(value - channel.default) > 1e-3:
        print(f"{channel.name:16} {value:8.2f} ({channel.role}, {channel.unit})")

posed = channels.evaluate()
for bone in skeleton.names:
    print(f"{bone:8}", *(f"{coordinate:8.2f}" for coordinate in posed.position(bone)))
