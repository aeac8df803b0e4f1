"""What the operators share. Each is one undo step."""

from typing import Any

from bpy.types import Context, Operator

from .errors import Refusal
from .rigged import Rigged, is_live


class Command(Operator):
    """Works on the active armature, and reports a refusal as an error."""

    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Context) -> bool:
        return is_live(context.object) and context.object.mode != "EDIT"

    def execute(self, context: Context) -> Any:
        try:
            notes = self.run(context)
        except (Refusal, ValueError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for note in notes or ():
            self.report({"INFO"}, str(note))
        for area in context.screen.areas if context.screen else ():
            area.tag_redraw()
        return {"FINISHED"}

    def run(self, context: Context) -> list[Any] | None:
        """Does the work, and gives what there is to say about it."""
        raise NotImplementedError


def target(context: Context, on: str) -> str:
    """What an operator was told to work on, or else the selected component."""
    part = Rigged(context.object).selected
    if not on and not part:
        raise Refusal("Select a handle first")
    return on or part.name
