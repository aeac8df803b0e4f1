# mypy: disable-error-code="valid-type, func-returns-value"
"""`Object.flexor` and `Scene.flexor`. The channels themselves are custom properties."""

from contextlib import suppress
from typing import Any

import bpy
import flexor
from bpy.props import BoolProperty, EnumProperty, FloatProperty, PointerProperty, StringProperty
from bpy.types import Action, Context, PropertyGroup, Text

from .built import built_for
from .channels import HINTS
from .editing import Editor
from .errors import Refusal
from .rigged import Rigged, is_live, settings_of

PLAIN: dict[str, Any] = {"options": set()}
# What a shot may change in a character that it links.
PER_SHOT: dict[str, Any] = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}


def _slider(name: str, low: float, high: float, limit: float | None = None) -> Any:
    """A setting of the selected component. Changing it is an edit, so FK and IK stay in step."""

    def get(_tools: Any) -> float:
        obj = bpy.context.object
        with suppress(Refusal):
            if is_live(obj):
                settings = settings_of(obj)
                part = built_for(obj, settings.stored).part_of_handle.get(settings.handle)
                if part and name in part.fields:
                    return part.fields[name].read(obj)[0]
        return 0.0

    def put(tools: Any, value: float) -> None:
        # A setter cannot report. The panel shows what would stop any edit.
        with suppress(Refusal, ValueError):
            if is_live(bpy.context.object):
                editor = Editor(bpy.context, bpy.context.object)
                if part := editor.rigged.selected:
                    editor.apply(flexor.Edit(part.name, set={name: value}, mirror=tools.mirror))

    return FloatProperty(
        name=name.replace("_", " ").title(),
        description=HINTS[name],
        get=get,
        set=put,
        soft_min=low,
        soft_max=high,
        min=-limit if limit else low,
        max=limit or high,
        step=100 if limit else 1,
        **PLAIN,
    )


def _base_changed(self: Any, _context: Context) -> None:
    """Bones that only the old base action moved must not keep its last pose."""
    if is_live(self.id_data):
        with suppress(Refusal):
            rigged = Rigged(self.id_data)
            names = self.played.split("\n")
            was_played = {at for at, name in enumerate(rigged.built.names) if name in names}
            rigged.release_bones(was_played - rigged.owned_bones - rigged.keyed_bones)
            self.played = "\n".join(rigged.built.names[bone] for bone in sorted(rigged.base_bones))
    self.id_data.update_tag()


def _handles(self: Any, _context: Context, _typed: str) -> list[str]:
    with suppress(Refusal):
        return list(built_for(self.id_data, self.stored).part_of_handle)
    return []


class FlexorRig(PropertyGroup):
    stored: StringProperty(description="The rig, with its format version", **PER_SHOT)
    notes: StringProperty(description="What could not be found", **PER_SHOT)
    enabled: BoolProperty(description="Whether the rig moves the bones", default=True, **PER_SHOT)
    handle: StringProperty(
        name="Handle", description="The selected handle", search=_handles, **PER_SHOT
    )
    base_action: PointerProperty(
        type=Action,
        name="Base",
        description="An action on the bones, to pose on top of",
        update=_base_changed,
        **PER_SHOT,
    )
    base_slot: StringProperty(description="The base action's slot, if it has several", **PER_SHOT)
    played: StringProperty(description="The bones that the base action took over", **PER_SHOT)
    live_action: PointerProperty(type=Action, description="The keys behind a bake", **PER_SHOT)
    live_slot: StringProperty(**PER_SHOT)
    rig_file: PointerProperty(
        type=Text, name="Rig File", description="Corrections to lay over what is found", **PER_SHOT
    )


class FlexorTools(PropertyGroup):
    tool: EnumProperty(
        name="Tool",
        items=[
            ("move", "Move", "Move handles"),
            ("rotate", "Rotate", "Rotate handles"),
            ("scale", "Scale", "Scale handles"),
        ],
        **PLAIN,
    )
    orientation: EnumProperty(
        name="Axes",
        items=[
            ("local", "Local", "The handle's own axes, X along the bone"),
            ("rest", "Rest", "The handle's axes with the character at rest"),
            ("parent", "Parent", "The rest axes, as the joints above carry them"),
            ("world", "World", "The world's axes, which turn with the armature object"),
        ],
        **PLAIN,
    )
    mirror: BoolProperty(name="Mirror", description="Edit the other side too", **PLAIN)
    pull: BoolProperty(name="Pull", description="Let the whole body follow a move", **PLAIN)
    ease: EnumProperty(
        name="New Keys",
        items=[
            ("SMOOTH", "Smooth", "Pose to pose, exactly on the line or arc"),
            ("SPLINE", "Spline", "Flow through the key, rounding the route"),
            ("LINEAR", "Linear", "At an even speed to the next key"),
            ("STEP", "Step", "Hold until the next key"),
        ],
        **PLAIN,
    )

    path: _slider("path", 0, 1)
    pole_hold: _slider("pole_hold", 0, 1)
    softness: _slider("softness", 0, 1)
    stretch: _slider("stretch", 0, 1)
    look: _slider("look", 0, 1)
    pitch: _slider("pitch", -1, 1)
    roll: _slider("roll", -45, 90, 360)
    bank: _slider("bank", -45, 45, 360)
    bow: _slider("bow", -90, 90, 360)
    twist: _slider("twist", -90, 90, 360)
    curl: _slider("curl", -30, 90, 360)


CLASSES = (FlexorRig, FlexorTools)


def register() -> None:
    types: Any = bpy.types
    types.Object.flexor = PointerProperty(type=FlexorRig, **PER_SHOT)
    types.Scene.flexor = PointerProperty(type=FlexorTools)


def unregister() -> None:
    types: Any = bpy.types
    del types.Object.flexor, types.Scene.flexor
