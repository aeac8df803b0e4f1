"""The part of OpenMaya with which a plug-in declares its attributes, commands and nodes."""

from types import SimpleNamespace

from .. import _graph
from .._graph import IDENTITY, Attribute, maya

MFnData, MFnNumericData = SimpleNamespace(kString="string"), SimpleNamespace(kDouble="double")


class MFnStringData:
    def create(self, text):
        return text


class MFnAttribute:
    def __init__(self, attribute=None):
        vars(self)["attribute"] = attribute

    def __getattr__(self, name):
        return getattr(self.attribute, name)

    def __setattr__(self, name, value):
        assert hasattr(self.attribute, name)
        setattr(self.attribute, name, value)

    def create(self, name, short, kind, default=0.0, *others):
        assert not {name, short} & (_graph.INHERITED | set(_graph.LOCATOR))
        if isinstance(kind, Attribute):
            vars(self)["attribute"] = _graph.compound(name, (kind, default, *others))
        else:
            vars(self)["attribute"] = Attribute(name, kind, default)
        return self.attribute

    def setMin(self, value):
        self.minimum = value

    def setMax(self, value):
        self.maximum = value


MFnTypedAttribute = MFnNumericAttribute = MFnAttribute


class MFnUnitAttribute(MFnAttribute):
    kAngle, kDistance = "angle", "distance"


class MFnMatrixAttribute(MFnAttribute):
    def create(self, name, short):
        return super().create(name, short, "matrix", IDENTITY)


class MFnEnumAttribute(MFnAttribute):
    def create(self, name, short, default):
        return super().create(name, short, "enum", default)

    def addField(self, name, value):
        self.maximum = value


class MPxNode:
    kLocatorNode = 1

    @staticmethod
    def addAttribute(attribute):
        added = _graph.table(attribute)
        assert not added.keys() & maya.registering.keys()
        maya.registering.update(added)

    @staticmethod
    def attributeAffects(source, output):
        assert {source, output} <= set(maya.registering.values())
        assert source.writable and not output.writable
        output.affected_by.append(source)

    def thisMObject(self):
        return self.node

    def name(self):
        return self.node.name


class MSyntax:
    kNoArg, kString, kDouble, kStringObjects = (), str, float, "strings"

    def __init__(self):
        self.flags = {}

    def addFlag(self, short, name, kinds):
        # Maya takes at most three letters for a short name, and at least four for a long one.
        assert len(short) <= 4 < len(name) and short not in ("-e", "-q", "-h")
        assert short not in [other for other, _ in self.flags.values()]
        self.flags[name[1:]] = short, kinds if isinstance(kinds, tuple) else (kinds,)

    def setObjectType(self, kind, least, most):
        pass


class MArgParser:
    def __init__(self, syntax, arguments):
        self._objects, keywords = arguments
        self._flags = {}
        for name, given in keywords.items():
            short, kinds = syntax.flags[name]
            values = given if len(kinds) > 1 else [given][: len(kinds)]
            self._flags[short] = [kind(value) for kind, value in zip(kinds, values, strict=True)]

    def isFlagSet(self, flag):
        return flag in self._flags

    def flagArgumentString(self, flag, index):
        return self._flags[flag][index] + ""

    def flagArgumentDouble(self, flag, index):
        return self._flags[flag][index] + 0.0

    def getObjectStrings(self):
        return self._objects


class MPxCommand:
    def __init__(self):
        self.result = None

    def clearResult(self):
        self.result = []

    def appendToResult(self, value):
        self.result.append(value)


class MFnPlugin:
    def __init__(self, handle, vendor="", version="", required=""):
        pass

    def registerNode(self, name, type_id, create, initialize, kind, classification):
        assert type_id <= 0x7FFFF and classification.startswith("drawdb/geometry/")
        maya.registering = dict(_graph.LOCATOR)
        initialize()
        maya.types[name], maya.creators[name] = maya.registering, create
        maya.registered = type_id, name, classification

    def deregisterNode(self, type_id):
        assert type_id == maya.registered[0]
        del maya.types[maya.registered[1]], maya.creators[maya.registered[1]]

    def registerCommand(self, name, create, make_syntax):
        syntax = make_syntax()

        def run(*objects, **flags):
            command = create()
            command.syntax = lambda: syntax
            command.doIt((objects, flags))
            if command.isUndoable():
                maya.done.append(command)
                maya.undone.clear()
            return command.result

        maya.commands[name] = run

    def registerContextCommand(self, name, create):
        maya.commands[name] = lambda context: maya.contexts.update({context: create().makeObj()})

    def deregisterCommand(self, name):
        del maya.commands[name]

    deregisterContextCommand = deregisterCommand
