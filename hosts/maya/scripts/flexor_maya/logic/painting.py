"""A draw list as the lines and triangles that Viewport 2.0 can draw with no depth test."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import flexor

from . import matrices
from .matrices import Matrix, Vector

DISC = [(math.cos(math.tau * step / 16), math.sin(math.tau * step / 16)) for step in range(16)]


@dataclass
class Batch:
    """Two points for each line, three for each triangle, or the one under a text's middle."""

    kind: Literal["lines", "triangles", "text"]
    color: Vector
    points: list[Vector]
    width: float = 1.0
    text: str = ""


class View:
    """A viewport, from its camera's world matrix, its projection and its size in pixels."""

    def __init__(self, world: Matrix, projection: Matrix, size: Sequence[int]) -> None:
        # A camera under a scaled or mirrored group still sees the scene at its own size.
        placed = matrices.rigid(world)
        self._right, self._up, _ = matrices.axes(placed)
        self._height = size[1]
        self.camera = flexor.Camera(
            matrices.to_flexor(matrices.inverse(placed)), matrices.to_flexor(projection), size
        )

    def pixel(self, port: Sequence[int]) -> Vector:
        """The middle of one of Maya's pixels, which count from the bottom left."""
        return port[0] + 0.5, self._height - port[1] - 0.5

    def batches(self, primitives: Iterable[flexor.Primitive]) -> list[Batch]:
        """In the same order, with neighbours of one style joined."""
        batches: list[Batch] = []
        for batch in map(self._batch, primitives):
            if batches and batch.kind != "text" and _style(batches[-1]) == _style(batch):
                batches[-1].points += batch.points
            else:
                batches.append(batch)
        return batches

    def _batch(self, drawn: flexor.Primitive) -> Batch:
        if isinstance(drawn, flexor.Line):
            ends = [end for pair in itertools.pairwise(drawn.points) for end in pair]
            return Batch("lines", drawn.color, ends, drawn.width)
        if isinstance(drawn, flexor.Label):
            at = self._beside(drawn.at, [drawn.offset])
            return Batch("text", drawn.color, at, text=drawn.text)
        if isinstance(drawn, flexor.Dot):
            rim = [(drawn.radius * x, drawn.radius * y) for x, y in DISC]
            first, *others = self._beside(drawn.center, rim)
        else:
            first, *others = drawn.points
        fan = [corner for pair in itertools.pairwise(others) for corner in (first, *pair)]
        return Batch("triangles", drawn.color, fan)

    def _beside(self, point: Vector, offsets: Iterable[Vector]) -> list[Vector]:
        """The points that are seen these many pixels to the right of a point, and below it."""
        size = self.camera.pixel_size(point)
        axes = list(zip(point, self._right, self._up, strict=True))
        return [
            tuple(at + size * (x * right - y * up) for at, right, up in axes) for x, y in offsets
        ]


def _style(batch: Batch) -> tuple[str, Vector, float]:
    return batch.kind, batch.color, batch.width
