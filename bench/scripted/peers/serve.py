"""The peer's end of the exchange that src/peer.rs describes."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

Problem = dict[str, Any]
# Runs one round and returns its seconds. If it is handed a list, it adds its results to it.
Round = Callable[[list[Any] | None], float]


def serve(prepare: Callable[[Problem], Round]) -> None:
    # Whatever a peer prints goes to standard error, clear of the answers.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    problem = json.loads(sys.stdin.readline())
    run = prepare(problem)
    results: list[Any] = []
    run(results)
    for _ in range(problem["warm_ups"]):
        run(None)
    print(json.dumps(results), file=answers)
    for _ in sys.stdin:
        print(run(None) * 1e9, file=answers)
