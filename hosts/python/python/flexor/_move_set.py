"""What comes of adding many clips to a document, and of baking them all."""

from __future__ import annotations

import os
from dataclasses import dataclass

from . import _native
from ._motion import Clip
from ._types import Unchanging, wrap


@dataclass(frozen=True, kw_only=True)
class AddedClips:
    """What `Document.add_clips` did."""

    names: list[str]
    """The new clips."""
    failures: list[str]
    """Each file that could not be read, and each clip that could not be made, with the cause."""
    notes: list[str]
    """What was passed over, and what each fit and foot lock has to say."""


class BakedSet(Unchanging):
    """All of a document's clips as they were at their bake. Later edits do not change it."""

    _native: _native.BakedSet

    def __init__(self) -> None:
        raise TypeError("a BakedSet comes from `Document.bake_all`")

    @property
    def clips(self) -> list[Clip]:
        """The motions, in the document's order."""
        return [wrap(Clip, clip) for clip in self._native.clips()]

    @property
    def failures(self) -> list[str]:
        """Each clip that could not be baked, with the cause."""
        return self._native.failures()

    @property
    def warnings(self) -> list[str]:
        """Those failures, and what `Baked.warnings` would say of each clip."""
        return self._native.warnings()

    def export(self, path: str | os.PathLike[str]) -> list[str]:
        """As `Baked.export`, with every clip. A `.bvh` holds only the chosen one."""
        return self._native.export(path)

    def __repr__(self) -> str:
        return f"<flexor.BakedSet of {len(self.clips)} clips>"
