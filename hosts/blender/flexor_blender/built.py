"""What follows from a stored rig and a rest pose. It refers to no Blender data, so undo and
reloading cannot leave it stale, and duplicates of an armature share it."""

from collections import OrderedDict
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import flexor
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from .base import transform_paths
from .bones import Hierarchy, bones_of, has_rest, rest_of, rest_tolerance
from .channels import Part
from .errors import Refusal
from .stored import Stored

KEPT = 64
_recent: OrderedDict[tuple[object, ...], "Built"] = OrderedDict()


def skeleton_of(names: list[str], hierarchy: Hierarchy) -> flexor.Skeleton:
    rests: Any = hierarchy.rests
    return flexor.Skeleton.from_matrices(names, hierarchy.parents, rests, space="local")


def known_names(obj: Object, stored: Stored) -> list[str]:
    """The name by which the stored rig knows each bone, whatever the bone is called now."""
    names = bones_of(obj).keys()
    if has_rest(obj, stored.rest):
        return stored.order
    # A new name is that of a missing bone if it is where that was, or else has its place in order.
    then = np.array(stored.rest)
    missing = {old: then[at, :16] for at, old in enumerate(stored.order) if old not in names}
    known, tolerance = list(names), rest_tolerance(then)[:16]
    for at, row in enumerate(rest_of(obj)[:, :16]):
        if names[at] in stored.order:
            continue
        olds = [old for old, own in missing.items() if (abs(row - own) <= tolerance).all()]
        if len(names) == len(stored.order) and stored.order[at] in missing:
            olds.append(stored.order[at])
        if olds:
            known[at] = olds[0]
            del missing[olds[0]]
    return known


class Built:
    def __init__(self, obj: Object, stored: Stored) -> None:
        self.stored = stored
        self.is_outdated = not has_rest(obj, stored.rest)
        self.names = known_names(obj, stored)
        self.hierarchy = Hierarchy(obj, Matrix(stored.to_rig))
        try:
            self.rig = flexor.Rig(skeleton_of(self.names, self.hierarchy), stored.description)
        except ValueError as error:
            raise Refusal(f"The rig does not fit the bones: {error}. Use Find Again") from error
        present = set(self.names)
        self.parts = {own.name: Part(own, stored.bones, present) for own in self.rig.components}
        self.part_of_handle = {
            handle.path: part for part in self.parts.values() for handle in part.component.handles
        }
        for handle in stored.shapes.keys() & self.part_of_handle.keys():
            self.rig = self.rig.with_shape(handle, flexor.Shape(**stored.shapes[handle]))
        self.moved_bones = self._moved_bones()
        # Renaming a bone leaves its old name in the base action.
        self.paths = transform_paths(self.names) | transform_paths(bones_of(obj).keys())
        numbered = enumerate(self.names)
        self.stance = {at: stored.stance[name] for at, name in numbered if name in stored.stance}

    def _moved_bones(self) -> frozenset[int]:
        """The bones that components name, and those that lie between a component's joints."""
        moved: set[int] = set()
        for name, described in self.rig.description["components"].items():
            if name not in self.parts:
                continue
            extras = [described.get("blade"), described.get("ball")]
            extras += [*described.get("twist_bones", ()), *described.get("followers", ())]
            joints = self.parts[name].component.bones
            moved.update(joints, (self.rig.skeleton.index(bone) for bone in extras if bone))
            for above, joint in pairwise(joints):
                moved.update(self._between(joint, above), self._between(joint, joints[0]))
        return frozenset(moved)

    def _between(self, bone: int, top: int) -> Iterable[int]:
        while bone != top and self.hierarchy.is_below(bone, top):
            yield bone
            bone = self.hierarchy.parents[bone]


def built_for(obj: Object, text: str) -> Built:
    key = (text, rest_of(obj).tobytes(), *bones_of(obj).keys())
    built = _recent.pop(key, None) or Built(obj, Stored.from_text(text))
    _recent[key] = built
    if len(_recent) > KEPT:
        _recent.popitem(last=False)
    return built
