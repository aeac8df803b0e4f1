"""One component alone, for a node in a host's dependency graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ._channels import Channels
from ._component import Component
from ._edit import Edit, EditWarning, edit_json
from ._posed import Posed
from ._rig import Rig
from ._skeleton import Pose, Skeleton
from ._types import IDENTITY, MatrixLike, Mix, Side, VectorLike, check_type, wrap


class Limb:
    """A limb of three joints, or a folding leg of more, that the host carries about.

    It holds no pose. Each call takes the channels by name, where one left out has its default and
    one out of range is clamped, and two matrices in the scene as they now stand:

    - `parent`, of what the first joint hangs from. `None` is the parent at rest.
    - `space`, of what the end follows. `None` is the parent. A space that stays at `rest_space`
      keeps the end planted.

    Shear in either is lost. In `rig.skeleton`, and so in a `Posed`, the joints come first, and are
    followed by the bones `parent` and `space`.
    """

    def __init__(
        self,
        name: str,
        rest: Iterable[MatrixLike],
        *,
        rest_parent: MatrixLike = IDENTITY,
        rest_space: MatrixLike = IDENTITY,
        up: VectorLike = (0, 1, 0),
        forward: VectorLike = (0, 0, 1),
        mix: Mix = "synced",
        role: str | None = None,
        side: Side | None = None,
        place: str | None = None,
    ) -> None:
        """Takes each joint's matrix in the scene at rest, from the body outward.

        `role` and `place` are as in `Component`. They choose the handles' names, whether there is
        a foot, and the way a straight limb bends; `side` chooses the colour. Without them a usual
        name, such as `arm.L` or `hind.R`, says the same. For a rig file's other fields, such as
        `heel` or `shapes`, correct its `rig` and use `from_rig`.

        `bank`, `bow` and `twist` are positive outward, which is away from the scene's origin.
        """
        matrices = [*rest, rest_parent, rest_space]
        count = len(matrices) - 2
        joints = [f"joint{number + 1}" for number in range(count)]
        if count < 3:
            raise ValueError(f"a limb needs 3 or more joints, not {count}")
        parents = [count, *range(count - 1), None, None]
        skeleton = Skeleton.from_matrices([*joints, "parent", "space"], parents, matrices)
        kind = "limb" if count == 3 else "fold"
        part = {"role": role, "side": side, "place": place}
        fields = {"kind": kind, "bones": joints, "mix": mix, **part}
        self._rig = Rig(skeleton, {"up": up, "forward": forward, "components": {name: fields}})

    @staticmethod
    def from_rig(rig: Rig) -> Limb:
        """A limb with bones between its joints, twist bones, a blade or a ball.

        The rig has just that component, and its skeleton has roots named `parent` and `space`.
        """
        check_type("rig", rig, Rig)
        skeleton = rig.skeleton
        roots = {n for n, up in zip(skeleton.names, skeleton.parents, strict=True) if up is None}
        if len(rig.components) != 1 or not roots >= {"parent", "space"}:
            raise ValueError("a limb needs a rig of one component, with roots `parent` and `space`")
        return wrap(Limb, None, _rig=rig)

    @property
    def rig(self) -> Rig:
        """A rig of just this limb, for `Controls`, shapes and inverse rest matrices."""
        return self._rig

    @property
    def component(self) -> Component:
        """Its handles and channels."""
        return self._rig.components[0]

    def evaluate(
        self,
        values: Mapping[str, float],
        *,
        parent: MatrixLike | None = None,
        space: MatrixLike | None = None,
    ) -> Posed:
        """The pose that the channels give."""
        channels, moved = _staged(self._rig, values, parent, space)
        return wrap(Posed, channels._native.evaluate(None, moved._native))

    def apply(
        self,
        values: Mapping[str, float],
        edit: Edit,
        *,
        parent: MatrixLike | None = None,
        space: MatrixLike | None = None,
    ) -> tuple[dict[str, float], list[EditWarning]]:
        """All the channels after an edit on the limb or one of its handles, and any warnings."""
        text = edit_json(edit)
        if edit.pull or edit.operation in ("space", "pin_until"):
            raise ValueError("a limb alone has no body to pull and no pins; for a space, `respace`")
        channels, moved = _staged(self._rig, values, parent, space)
        raised = channels._native.apply(text, None, moved._native)
        return channels.get(self.component.name), [EditWarning(**warning) for warning in raised]

    def respace(
        self,
        values: Mapping[str, float],
        *,
        parent: MatrixLike | None = None,
        space: MatrixLike | None = None,
        new_space: MatrixLike | None,
        new_rest_space: MatrixLike = IDENTITY,
    ) -> dict[str, float]:
        """The channels that give the same pose in another space, or with `None` in the parent's.

        They are for a limb built with `new_rest_space` as its `rest_space`.
        """
        old = self._rig.skeleton
        name = self.component.name
        matrices = [*old.model_matrices(), new_rest_space]
        both = Skeleton.from_matrices([*old.names, ""], [*old.parents, None], matrices)
        channels, moved = _staged(Rig(both, self._rig.description), values, parent, space)
        if new_space is not None:
            moved = wrap(Pose, moved._native.with_matrix(len(old), new_space, "new_space"))
        edit = Edit(name, space="parent" if new_space is None else f"bone:#{len(old)}")
        channels._native.apply(edit_json(edit), None, moved._native)
        return channels.get(name)


def _staged(
    rig: Rig, values: Mapping[str, float], parent: MatrixLike | None, space: MatrixLike | None
) -> tuple[Channels, Pose]:
    """The channels, and the rest pose with the parent and the space where the host has them."""
    channels = Channels(rig)
    name = rig.components[0].name
    channels.set(name, values, clamp=True)
    channels.set_space(name, "parent" if space is None else "bone:space")
    moved = rig.skeleton.rest._native
    for bone, matrix in (("parent", parent), ("space", space)):
        if matrix is not None:
            moved = moved.with_matrix(rig.skeleton.index(bone), matrix, bone)
    return channels, wrap(Pose, moved)
