"""Stands a crowd of mannequins on a slope, then has each reach for a point of its own."""

import flexor
import numpy
from flexor import ik

COUNT = 1000
SLOPE = 0.25

skeleton = flexor.Document.open("demo:mannequin").skeleton
random = numpy.random.default_rng(0)

# Each faces its own way, so the slope rises in another direction in each one's model space.
heading = random.uniform(0, 2 * numpy.pi, COUNT)
normals = numpy.stack([SLOPE * numpy.cos(heading), numpy.ones(COUNT), SLOPE * numpy.sin(heading)])
normals = normals.T[:, None]

legs = [ik.TwoBone(skeleton, [f"Thigh.{side}", f"Shin.{side}", f"Foot.{side}"]) for side in "LR"]
grounding = ik.Grounding(skeleton, "Hips", legs)
rays = grounding.probes(skeleton.rest)
distances = -(rays.origins * normals).sum(-1) / (rays.directions * normals).sum(-1)
hits = rays.origins + rays.directions * distances[..., None]
standing = grounding.solve(skeleton.rest, hits, normals)
print(f"{standing.reached.sum()} of {COUNT} stand on the slope")

arm = ik.TwoBone(skeleton, ["UpperArm.L", "Forearm.L", "Hand.L"])
goals = random.uniform((0.0, 1.0, 0.1), (0.6, 1.6, 0.5), (COUNT, 3))
reaching = arm.solve(standing.poses, goals, pole=(0.6, 0.8, -0.5))
for status in numpy.unique(reaching.status):
    print(f"{ik.Status(status).name}: {(reaching.status == status).sum()}")

hands = ik.model_matrices(skeleton, reaching.poses)[:, skeleton.index("Hand.L"), :3, 3]
errors = numpy.linalg.norm(hands - goals, axis=-1)
print(f"those that reach are within {errors[reaching.reached].max():.1e} m of their goals")
