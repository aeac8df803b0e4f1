"""The `flexorLimb` shape. `compute` reads its data block and writes its outputs, and no more."""

from collections.abc import Callable, Sequence
from typing import Any

from maya.api import OpenMaya as om
from maya.api import OpenMayaUI as omui

from ..logic import attributes, matrices
from ..logic.limb import Inputs, Instant, rest_of, resting
from ..logic.matrices import Matrix, Vector
from ..logic.setup import Setup
from .plugs import Node, numbers_of, read_inputs

# Binary scenes store this. It is in the range that Autodesk leaves to each site.
TYPE_ID = 0x0007F1E0
REST_OUTPUT = "outRestInverseMatrix"
POSE_OUTPUTS = ("outMatrix", "outTranslate", "outRotate", "outScale")

_attributes: dict[str, om.MObject] = {}


class LimbNode(omui.MPxLocatorNode):
    def __init__(self) -> None:
        omui.MPxLocatorNode.__init__(self)
        self._reported = ""

    @staticmethod
    def create() -> "LimbNode":
        return LimbNode()

    def compute(self, plug: om.MPlug, block: om.MDataBlock) -> "LimbNode | None":
        wanted = om.MFnAttribute((plug.parent() if plug.isChild else plug).attribute()).name
        values = _Block(block)
        if wanted == REST_OUTPUT:
            self._output_rest(values)
        elif wanted in POSE_OUTPUTS:
            self._output_pose(values, read_inputs(values))
        else:
            # Maya computes what the node inherits.
            return None
        block.setClean(plug)
        return self

    def getCacheSetup(self, node: Any, disabling: Any, setup: Any, monitored: Any) -> None:
        """Cached Playback leaves a plug-in's locator out unless asked, and drawing reads it."""
        setup.setPreference(om.MNodeCacheSetupInfo.kWantToCacheByDefault, True)

    def isBounded(self) -> bool:
        return True

    def boundingBox(self) -> om.MBoundingBox:
        """What Frame Selection frames."""
        box = om.MBoundingBox()
        try:
            handles = Instant(read_inputs(Node(self.thisMObject()))).posed.handles
        except ValueError:
            return box
        for handle in handles:
            box.expand(om.MPoint(handle.position))
        return box

    def _output_rest(self, values: "_Block") -> None:
        rest, inverses = values.matrices("restMatrix"), []
        try:
            for index in range(Setup.from_text(values.text("setup")).driven):
                matrix = rest.get(index, matrices.IDENTITY)
                inverses += [matrices.inverse(matrix) if matrices.is_invertible(matrix) else matrix]
        except ValueError as error:
            self._report(error)
        values.output(REST_OUTPUT, inverses, _set_matrix)

    def _output_pose(self, values: "_Block", inputs: Inputs) -> None:
        try:
            joints, self._reported = Instant(inputs).joints(), ""
        except ValueError as error:
            self._report(error)
            try:
                joints = resting(rest_of(inputs))
            except ValueError:
                joints = []
        values.output("outMatrix", [joint.world for joint in joints], _set_matrix)
        values.output("outTranslate", [joint.translate for joint in joints], _set_vector)
        values.output("outRotate", [joint.rotate for joint in joints], _set_vector)
        values.output("outScale", [joint.scale for joint in joints], _set_vector)

    def _report(self, error: ValueError) -> None:
        """Once, not on every frame."""
        if str(error) != self._reported:
            self._reported = str(error)
            om.MGlobal.displayError(f"{self.name()}: {error}")


def _set_matrix(handle: om.MDataHandle, matrix: Matrix) -> None:
    handle.setMMatrix(om.MMatrix(matrix))


def _set_vector(handle: om.MDataHandle, vector: Vector) -> None:
    handle.set3Double(*vector)


class _Block:
    """A data block by attribute name."""

    def __init__(self, block: om.MDataBlock) -> None:
        self._block = block

    def text(self, name: str) -> str:
        return str(self._block.inputValue(_attributes[name]).asString())

    def number(self, name: str) -> float:
        return float(self._block.inputValue(_attributes[name]).asDouble())

    def choice(self, name: str) -> int:
        return int(self._block.inputValue(_attributes[name]).asShort())

    def vector(self, name: str) -> Vector:
        return tuple(self._block.inputValue(_attributes[name]).asDouble3())

    def matrix(self, name: str) -> Matrix:
        return numbers_of(self._block.inputValue(_attributes[name]).asMatrix())

    def matrices(self, name: str) -> dict[int, Matrix]:
        array, found = self._block.inputArrayValue(_attributes[name]), {}
        for position in range(len(array)):
            array.jumpToPhysicalElement(position)
            found[array.elementLogicalIndex()] = numbers_of(array.inputValue().asMatrix())
        return found

    def output(
        self, name: str, values: Sequence[Vector], write: Callable[[om.MDataHandle, Vector], None]
    ) -> None:
        array = self._block.outputArrayValue(_attributes[name])
        builder = array.builder()
        for index, value in enumerate(values):
            write(builder.addElement(index), value)
        array.set(builder)
        array.setAllClean()


def initialize() -> None:
    """Each short name is the long name, so that none can clash with one that a shape inherits."""
    _attributes.clear()
    rest = [_text("setup"), _matrix("restMatrix", array=True)]
    others = [
        _text("controlMeshes"),
        _matrix("parentRestMatrix"),
        _matrix("parentWorldMatrix"),
        _vector("parentScale", "factor", default=1.0),
        _matrix("spaceRestMatrix", array=True),
        _matrix("spaceMatrix", array=True),
        _space(),
        *(_add(name, *_number(name, one)) for name, one in attributes.BY_NAME.items()),
    ]
    _text("activeHandle")
    inverses = _matrix(REST_OUTPUT, array=True, output=True)
    outputs = [
        _matrix("outMatrix", array=True, output=True),
        _vector("outTranslate", "distance", output=True),
        _vector("outRotate", "angle", output=True),
        _vector("outScale", "factor", default=1.0, output=True),
    ]
    for source in rest:
        om.MPxNode.attributeAffects(source, inverses)
    for source in rest + others:
        for output in outputs:
            om.MPxNode.attributeAffects(source, output)


def _add(
    name: str,
    functions: om.MFnAttribute,
    attribute: om.MObject,
    array: bool = False,
    output: bool = False,
) -> om.MObject:
    functions.array = array
    if output:
        functions.writable = functions.storable = False
        functions.usesArrayDataBuilder = True
    om.MPxNode.addAttribute(attribute)
    _attributes[name] = attribute
    return attribute


def _text(name: str) -> om.MObject:
    functions, empty = om.MFnTypedAttribute(), om.MFnStringData().create("")
    # One stub package gives this the wrong return type.
    attribute: Any = functions.create(name, name, om.MFnData.kString, empty)
    return _add(name, functions, attribute)


def _matrix(name: str, array: bool = False, output: bool = False) -> om.MObject:
    functions = om.MFnMatrixAttribute()
    return _add(name, functions, functions.create(name, name), array, output)


def _space() -> om.MObject:
    functions = om.MFnEnumAttribute()
    attribute = functions.create("space", "space", attributes.PARENT)
    for index, name in enumerate(attributes.SPACES):
        functions.addField(name, index)
    functions.keyable = True
    return _add("space", functions, attribute)


def _number(name: str, one: attributes.Attribute) -> tuple[om.MFnAttribute, om.MObject]:
    """Not keyable: a limb makes keyable only those that it has."""
    functions: om.MFnNumericAttribute | om.MFnUnitAttribute
    if one.unit == "factor":
        functions = om.MFnNumericAttribute()
        attribute = functions.create(name, name, om.MFnNumericData.kDouble, one.default)
    else:
        functions = om.MFnUnitAttribute()
        unit = functions.kAngle if one.unit == "angle" else functions.kDistance
        attribute = functions.create(name, name, unit, one.default)
    limit: Any = {"factor": float, "angle": om.MAngle, "distance": om.MDistance}[one.unit]
    if one.minimum is not None:
        functions.setMin(limit(one.minimum))
    if one.maximum is not None:
        functions.setMax(limit(one.maximum))
    return functions, attribute


def _vector(
    name: str, unit: attributes.Unit, default: float = 0.0, output: bool = False
) -> om.MObject:
    children = []
    for axis in "XYZ":
        child, attribute = _number(name + axis, attributes.Attribute(name, unit, default))
        child.writable = child.storable = not output
        children.append(attribute)
    functions = om.MFnNumericAttribute()
    # One stub package lacks the form of `create` that takes three children.
    create: Any = functions.create
    return _add(name, functions, create(name, name, *children), array=output, output=output)
