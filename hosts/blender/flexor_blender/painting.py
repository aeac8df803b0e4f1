"""Paints a draw list that is in pixels."""

import math
from itertools import groupby, pairwise
from typing import Any

import blf
import bpy
import flexor
import gpu
from gpu_extras.batch import batch_for_shader

DISC = [(math.cos(math.tau * step / 20), math.sin(math.tau * step / 20)) for step in range(20)]
TEXT_SIZE = 13


def paint(primitives: list[flexor.Primitive], size: tuple[int, int], scale: float) -> None:
    """`size` is the region's, and `scale` is how many of its pixels make one of the list's."""
    gpu.state.blend_set("ALPHA")
    for (kind, width), run in groupby(primitives, _batch_of):
        points: list[tuple[float, float, float]] = []
        colors: list[Any] = []
        for own in run:
            if isinstance(own, flexor.Label):
                _write(own, size[1], scale)
                continue
            corners = _corners(own)
            points += [(x * scale, size[1] - y * scale, 0.0) for x, y in corners]
            colors += [own.color] * len(corners)
        if points:
            name = "POLYLINE_SMOOTH_COLOR" if kind == "LINES" else "SMOOTH_COLOR"
            shader = gpu.shader.from_builtin(name if bpy.app.version >= (4,) else f"3D_{name}")
            shader.bind()
            if kind == "LINES":
                shader.uniform_float("viewportSize", size)
                shader.uniform_float("lineWidth", width * scale)
            batch_for_shader(shader, kind, {"pos": points, "color": colors}).draw(shader)
    gpu.state.blend_set("NONE")


def _batch_of(primitive: flexor.Primitive) -> tuple[Any, float]:
    if isinstance(primitive, flexor.Line):
        return "LINES", primitive.width
    return "TEXT" if isinstance(primitive, flexor.Label) else "TRIS", 0.0


def _corners(primitive: flexor.Line | flexor.Fill | flexor.Dot) -> list[Any]:
    """The ends of its segments, or the corners of its triangles."""
    if isinstance(primitive, flexor.Line):
        return [point for ends in pairwise(primitive.points) for point in ends]
    if isinstance(primitive, flexor.Dot):
        (x, y), radius = primitive.center, primitive.radius
        rim: list[Any] = [(x + radius * across, y + radius * up) for across, up in DISC]
    else:
        rim = primitive.points
    return [point for edge in pairwise(rim[1:]) for point in (rim[0], *edge)]


def _write(label: flexor.Label, height: int, scale: float) -> None:
    blf.size(0, TEXT_SIZE * scale)
    wide, tall = blf.dimensions(0, label.text)
    x, y = (scale * (at + by) for at, by in zip(label.at, label.offset, strict=True))
    for shift, color in ((1, (0, 0, 0, 0.8)), (0, label.color)):
        blf.position(0, x - wide / 2 + shift, height - y - tall / 2 - shift, 0)
        blf.color(0, *color)
        blf.draw(0, label.text)
    # Drawing text turns blending off.
    gpu.state.blend_set("ALPHA")
