"""The base pose: what the bones would do with no rig.

The base action is sampled here and is not assigned to the object. If Blender played it too, the
bones would hold now its pose and now the rig's, and a handler could not tell which.
"""

from collections.abc import Iterable, Iterator

from bpy.types import FCurve, Object
from bpy.utils import escape_identifier

from .bones import AT_REST, Fields, bones_of, fields_of
from .curves import is_muted

Paths = dict[str, tuple[int, str]]


def bone_path(name: str, field: str) -> str:
    return f'pose.bones["{escape_identifier(name)}"].{field}'


def transform_paths(names: Iterable[str]) -> Paths:
    """The bone and the property that each data path means."""
    numbered = enumerate(names)
    return {bone_path(name, field): (at, field) for at, name in numbered for field in AT_REST}


def on_bones(curves: Iterable[FCurve], paths: Paths) -> Iterator[tuple[int, str, FCurve]]:
    """The curves that move a bone, each with that bone and its property."""
    for curve in curves:
        target = paths.get(curve.data_path)
        if target and not is_muted(curve):
            yield *target, curve


def sample(
    curves: Iterable[FCurve], paths: Paths, frame: float, stance: dict[int, Fields]
) -> dict[int, Fields]:
    """The properties of each bone that has curves, laid over its stance."""
    result: dict[int, Fields] = {}
    for bone, field, curve in on_bones(curves, paths):
        if bone not in result:
            result[bone] = {name: list(held) for name, held in stance.get(bone, {}).items()}
        values = result[bone].setdefault(field, list(AT_REST[field]))
        if curve.array_index < len(values) and not curve.is_empty:
            values[curve.array_index] = curve.evaluate(frame)
    return result


def stance_of(obj: Object, curves: Iterable[FCurve]) -> dict[str, Fields]:
    """What the bones' properties hold, other than rest, where these curves do not set them."""
    names = bones_of(obj).keys()
    held = [fields_of(obj.pose.bones[name]) for name in names]
    for bone, field, _ in on_bones(curves, transform_paths(names)):
        held[bone].pop(field, None)
    for bone, fields in zip(bones_of(obj), held, strict=True):
        if bone.use_connect:
            fields.pop("location", None)
    posed = (
        {field: values for field, values in fields.items() if tuple(values) != AT_REST[field]}
        for fields in held
    )
    return {name: fields for name, fields in zip(names, posed, strict=True) if fields}
