"""What the commands share: a table of flags, and one modifier to undo."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeAlias

from maya import cmds
from maya.api import OpenMaya as om

from .plugs import selection

Flags: TypeAlias = dict[str, list[Any]]


class Command(om.MPxCommand):
    NAME: ClassVar[str]
    FLAGS: ClassVar[Mapping[str, tuple[str, tuple[type, ...]]]]
    """By long name: the short name, and whether each argument is a `str` or a `float`."""

    def __init__(self) -> None:
        om.MPxCommand.__init__(self)
        self.modifier = om.MDagModifier()
        self._has_committed = False

    @classmethod
    def create(cls) -> "Command":
        return cls()

    @classmethod
    def make_syntax(cls) -> om.MSyntax:
        syntax = om.MSyntax()
        for name, (short, kinds) in cls.FLAGS.items():
            types = [syntax.kString if kind is str else syntax.kDouble for kind in kinds]
            if len(types) > 1:
                syntax.addFlag(f"-{short}", f"-{name}", tuple(types))
            else:
                syntax.addFlag(f"-{short}", f"-{name}", types[0] if types else syntax.kNoArg)
        syntax.setObjectType(syntax.kStringObjects, 0, 1000)
        return syntax

    def run(self, nodes: list[str], flags: Flags) -> None:
        """Makes its changes through `modifier`, given the nodes named or else those selected."""
        raise NotImplementedError

    def commit(self) -> None:
        """Carries out what has been put in `modifier` since the last call."""
        self._has_committed = True
        self.modifier.doIt()

    def doIt(self, arguments: om.MArgList) -> None:
        parser, flags = om.MArgParser(self.syntax(), arguments), {}
        for name, (short, kinds) in self.FLAGS.items():
            if parser.isFlagSet(f"-{short}"):
                readers = {str: parser.flagArgumentString, float: parser.flagArgumentDouble}
                flags[name] = [readers[kind](f"-{short}", at) for at, kind in enumerate(kinds)]
        try:
            self.run(list(map(existing, parser.getObjectStrings())) or selection(), flags)
        except Exception as error:
            # Maya keeps no failed command to undo.
            if self._has_committed:
                self.modifier.undoIt()
            if isinstance(error, ValueError | OSError):
                raise RuntimeError(f"{self.NAME}: {error}") from None
            raise

    def redoIt(self) -> None:
        self.modifier.doIt()

    def undoIt(self) -> None:
        self.modifier.undoIt()

    def isUndoable(self) -> bool:
        return True


def existing(name: str) -> str:
    """The full path of the one node with a name."""
    found = cmds.ls(name, long=True) or []
    if len(found) != 1:
        raise ValueError(f"{len(found) or 'no'} nodes are called {name!r}")
    return str(found[0])


def text_of(flags: Flags, name: str) -> str:
    return str(flags[name][0]) if name in flags else ""
