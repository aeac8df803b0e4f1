"""The run-time solvers, over batches of poses in NumPy arrays.

A pose is an array of shape (bones, 10): each bone's local translation, rotation (x, y, z, w) and
scale. A `flexor.Pose` converts to one. Any axes in front of those are the batch, and goals
broadcast against it, so one pose may meet many goals, or many poses one goal.

>>> import flexor.ik
>>> skeleton = flexor.Document.open("demo:mannequin").skeleton
>>> arm = flexor.ik.TwoBone(skeleton, ["UpperArm.L", "Forearm.L", "Hand.L"])
>>> arm.solve(skeleton.rest, [(0.3, 1.3, 0.3), (0.3, 1.3, 9.0)]).reached.tolist()
[True, False]

A solver is built once, which is where bad bones and settings raise. A solve raises only for a wrong
shape or type: a goal or pose that cannot be used is left alone, and reported in its `Solution`.
Solves release the GIL, and threads may share a solver. Goals are in model space, angles are
degrees, and bones go by name or by index.

For many characters on every frame, a `Crowd` keeps the poses in SIMD lanes, which is much quicker.
"""

from ._crowd import Crowd, Outcomes
from ._grounding import Grounding, GroundingState, Probes
from ._iterative import Body, Chain, Effector
from ._limbs import Aim, Fold, TwoBone
from ._limits import Limits, humanoid_limits
from ._solver import Solution, Status, model_matrices

__all__ = [
    "Aim",
    "Body",
    "Chain",
    "Crowd",
    "Effector",
    "Fold",
    "Grounding",
    "GroundingState",
    "Limits",
    "Outcomes",
    "Probes",
    "Solution",
    "Status",
    "TwoBone",
    "humanoid_limits",
    "model_matrices",
]
