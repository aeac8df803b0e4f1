import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import flexor
import flexor.ik
import pytest

HOST = Path(__file__).parents[1]


def run(folder, *arguments):
    command = [sys.executable, "-W", "error", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("example", sorted(HOST.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs_with_no_arguments(example, tmp_path):
    assert run(tmp_path, example)


def test_the_manual_runs(tmp_path):
    manual = (HOST.parents[1] / "docs/python.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert blocks
    run(tmp_path, "-c", "\n".join(blocks))


@pytest.mark.parametrize("module", [flexor, flexor.ik, flexor._edit])
def test_the_docstrings_run(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("module", [flexor, flexor.ik])
def test_all_that_is_public_has_a_docstring(module):
    for name in module.__all__:
        value = getattr(module, name)
        if getattr(value, "__module__", "").startswith("flexor."):
            assert value.__doc__, name
            for member, method in vars(value).items():
                is_code = inspect.isroutine(method) or isinstance(method, property)
                assert member.startswith("_") or not is_code or method.__doc__, (name, member)


@pytest.mark.parametrize("example", ["waving.py", "own_skeleton.py", "dragging.py"])
def test_only_the_solvers_need_numpy(example, tmp_path):
    code = "import runpy, sys; sys.modules['numpy'] = None; runpy.run_path(sys.argv[1])"
    assert run(tmp_path, "-c", code, HOST / "examples" / example)
