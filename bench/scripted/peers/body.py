"""mink's differential IK, repeated until every goal is met. Only that loop is timed."""

from time import perf_counter
from typing import Any

import mink
import mujoco
import numpy as np
from serve import Problem, Round, serve

MOST_STEPS = 100
# Of the dampings from 0 to 1, this takes the fewest steps.
LM_DAMPING = 0.01
DAMPING = 1e-6


def build_model(bones: list[Problem]) -> Any:
    spec = mujoco.MjSpec()
    bodies: list[Any] = []
    for index, bone in enumerate(bones):
        is_top = bone["parent"] is None
        parent = spec.worldbody if is_top else bodies[bone["parent"]]
        body = parent.add_body(name=str(index), pos=bone["translation"], mass=1, inertia=[1, 1, 1])
        body.ipos = [0, 0, 0]
        body.add_joint(type=mujoco.mjtJoint.mjJNT_FREE if is_top else mujoco.mjtJoint.mjJNT_BALL)
        bodies.append(body)
    return spec.compile()


def locals_of(model: Any, angles: Any, bones: list[Problem]) -> list[Problem]:
    places = []
    for index, bone in enumerate(bones):
        start = model.jnt_qposadr[model.body(str(index)).jntadr[0]]
        translation = bone["translation"]
        if bone["parent"] is None:
            translation, start = angles[start : start + 3].tolist(), start + 3
        w, x, y, z = angles[start : start + 4]
        places.append({"translation": translation, "rotation": [x, y, z, w]})
    return places


def prepare(problem: Problem) -> Round:
    model = build_model(problem["bones"])
    configuration = mink.Configuration(model)
    ends = np.array([model.body(str(end)).id for end in problem["ends"]])
    tasks = [
        mink.FrameTask(str(end), "body", 1.0, orientation_cost=0.0, lm_damping=LM_DAMPING)
        for end in problem["ends"]
    ]
    positions, allowed = configuration.data.xpos, problem["tolerance"] ** 2

    def run(results: list[Any] | None) -> float:
        elapsed = 0.0
        for goals in np.array(problem["goals"]):
            configuration.update(model.qpos0)
            for task, goal in zip(tasks, goals, strict=True):
                task.set_target(mink.SE3.from_translation(goal))
            start = perf_counter()
            for _ in range(MOST_STEPS):
                velocity = mink.solve_ik(configuration, tasks, 1.0, "daqp", DAMPING, limits=[])
                configuration.integrate_inplace(velocity, 1.0)
                if np.square(positions[ends] - goals).sum(axis=1).max() < allowed:
                    break
            elapsed += perf_counter() - start
            if results is not None:
                results.append(locals_of(model, configuration.q, problem["bones"]))
        return elapsed

    return run


serve(prepare)
