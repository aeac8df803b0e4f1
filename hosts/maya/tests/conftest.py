from pathlib import Path

import pytest
from flexor_maya.adapter import tool
from maya import _graph, cmds

PLUG_IN = Path(__file__).parents[1] / "plug-ins" / "flexorMaya.py"


@pytest.fixture(autouse=True)
def maya():
    """The stand-in's state, with a new scene and the plug-in loaded."""
    cmds.file(new=True)
    cmds.loadPlugin(str(PLUG_IN), quiet=True)
    tool.pointer.choose("move", "local")
    yield _graph.maya
    if "flexorMaya" in _graph.maya.plugins:
        cmds.unloadPlugin("flexorMaya")
