"""The module file and the manual say what the plug-in does."""

import re
from pathlib import Path

import flexor
import scenes
from flexor_maya.adapter import build, edit, node
from numpy.testing import assert_allclose

MODULE = Path(__file__).parents[1]
MANUAL = (MODULE.parents[1] / "docs" / "maya.md").read_text(encoding="utf-8")


def test_the_module_has_the_wheels_version():
    assert (MODULE / "flexor.mod").read_text().startswith(f"+ flexor {flexor.__version__} .\n")


def test_the_manual_lists_just_the_flags_that_there_are_and_the_type_id():
    flags = {name: short for name, (short, _) in (build.Build.FLAGS | edit.Edit.FLAGS).items()}
    assert dict(re.findall(r"`-(\w+)` \(`-(\w+)`\)", MANUAL)) == flags
    assert f"0x{node.TYPE_ID:08X}" in MANUAL


def test_the_manuals_example_runs():
    scenes.arm_joints()
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], {})
    assert_allclose(scenes.place("wrist"), (45, 125, 25), atol=1e-3)
