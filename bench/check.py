"""Checks the output of `bench/run --json`, on standard input. It asserts no time."""

import json
import math
import runpy
import sys
from pathlib import Path

CASES = runpy.run_path(str(Path(__file__).with_name("run")))["CASES"]
NUMBERS = ["ours_ns", "peer_ns", "ratio", "ours_error", "peer_error"]


def fault(line: str) -> str | None:
    found = json.loads(line)
    if list(found) != ["case", "peer", *NUMBERS]:
        return "has the wrong keys"
    if not all(isinstance(found[key], float) and math.isfinite(found[key]) for key in NUMBERS):
        return "has a number that is not finite"
    if not (found["ours_ns"] > 0 and found["peer_ns"] > 0):
        return "has a time that is not above 0"
    if not math.isclose(found["ratio"], found["peer_ns"] / found["ours_ns"]):
        return "has a ratio that is not that of its times"
    rounding = CASES[found["case"]].rounding if found["case"] in CASES else 0.0
    if not 0 <= found["ours_error"] <= max(found["peer_error"], rounding):
        return "has an error worse than the peer's"
    return None


def main() -> None:
    lines = sys.stdin.read().splitlines()
    faults = [f"{line} {problem}" for line in lines if (problem := fault(line))]
    printed, wanted = [json.loads(line).get("case") for line in lines], sys.argv[1:] or list(CASES)
    if sorted(map(str, printed)) != sorted(wanted):
        faults.append(f"the cases printed were {printed}, not {wanted}")
    if faults:
        sys.exit("\n".join(faults))
    print(f"{len(lines)} cases ran, each with an error no worse than its peer's")


main()
