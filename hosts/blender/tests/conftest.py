"""Installs the zip that FLEXOR_ZIP names into a new Blender profile, as a user would."""

import os
import subprocess
import tempfile

import pytest

PROFILE = tempfile.TemporaryDirectory(prefix="flexor-blender-")
os.environ["BLENDER_USER_RESOURCES"] = PROFILE.name

import bpy  # noqa: E402
from scene import ADDON, PROGRAM, empty_scene, load, rig  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def installed():
    bpy.ops.extensions.package_install_files(
        filepath=os.environ["FLEXOR_ZIP"], repo="user_default", enable_on_install=True
    )
    assert ADDON in bpy.context.preferences.addons
    yield
    # bpy hangs at exit while classes are registered.
    empty_scene()
    bpy.ops.preferences.addon_disable(module=ADDON)


@pytest.fixture(autouse=True)
def fresh(installed, capfd):
    empty_scene()
    yield
    # Blender prints what a handler or a property's callback raises, and carries on.
    printed = capfd.readouterr()
    assert "Traceback" not in printed.out + printed.err


@pytest.fixture(scope="session")
def mannequin_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("characters") / "mannequin.glb"
    subprocess.run([PROGRAM, "bake", "demo:mannequin", "-o", path], check=True)
    return path


@pytest.fixture(scope="session")
def scenes(installed, mannequin_file):
    """Opening these is far quicker than importing and rigging for each test."""
    empty_scene()
    obj, folder = load(mannequin_file), mannequin_file.parent
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "plain.blend"))
    rig(obj)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "rigged.blend"))
    return folder


def opened(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.object


@pytest.fixture
def armature(scenes):
    """The mannequin, with no rig and no action."""
    return opened(scenes / "plain.blend")


@pytest.fixture
def figure(scenes):
    """The mannequin, rigged, with auto-keying on."""
    return opened(scenes / "rigged.blend")
