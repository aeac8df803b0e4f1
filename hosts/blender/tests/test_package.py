"""The zip, and the script that builds it."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import bl_pkg
import pytest
from conftest import PROFILE
from scene import ROOT


def test_blender_validates_the_zip_and_takes_the_wheel_from_it():
    import flexor

    validator = Path(bl_pkg.__file__).parent / "cli/blender_ext.py"
    subprocess.run([sys.executable, validator, "validate", os.environ["FLEXOR_ZIP"]], check=True)
    assert Path(flexor.__file__).is_relative_to(PROFILE.name)


def build(folder, *names):
    for name in names:
        zipfile.ZipFile(folder / name, "w").close()
    command = [sys.executable, ROOT / "hosts/blender/build.py", *names, "-o", "out.zip"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_one_zip_holds_a_wheel_for_each_platform(tmp_path):
    tags = ("win_amd64", "macosx_11_0_arm64", "manylinux_2_17_x86_64.manylinux2014_x86_64")
    build(tmp_path, *(f"flexor-1.2.3-cp310-abi3-{tag}.whl" for tag in tags))
    manifest = zipfile.ZipFile(tmp_path / "out.zip").read("blender_manifest.toml").decode()
    assert 'platforms = ["windows-x64", "macos-arm64", "linux-x64"]' in manifest
    assert 'version = "1.2.3"' in manifest


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["other-1.0.0-cp310-abi3-win_amd64.whl"], "not an abi3 wheel of flexor"),
        (["flexor-1.0.0-cp310-abi3-win32.whl"], "does not run on"),
        ([f"flexor-1.0.{patch}-cp310-abi3-win_amd64.whl" for patch in (0, 1)], "second wheel"),
    ],
)
def test_the_wrong_wheels_are_refused(tmp_path, names, message):
    result = build(tmp_path, *names)
    assert result.returncode == 1 and message in result.stderr
    assert not (tmp_path / "out.zip").exists()
