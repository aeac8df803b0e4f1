"""What a host draws over its scene: each primitive over the last, with no depth test.

A point is (x, y, z) in the scene, or (x, y) once projected. Widths, radii and offsets are always
pixels. A colour is sRGB red, green, blue and a straight alpha, each from 0 to 1.
"""

from dataclasses import dataclass
from typing import TypeAlias

Point: TypeAlias = tuple[float, ...]
Color: TypeAlias = tuple[float, float, float, float]


@dataclass(frozen=True, kw_only=True, slots=True)
class Line:
    """A line through two or more points in turn, `width` pixels wide."""

    points: list[Point]
    width: float
    color: Color


@dataclass(frozen=True, kw_only=True, slots=True)
class Fill:
    """A filled polygon that is convex as the camera sees it."""

    points: list[Point]
    color: Color


@dataclass(frozen=True, kw_only=True, slots=True)
class Dot:
    """A disc that faces the viewer, of `radius` pixels."""

    center: Point
    radius: float
    color: Color


@dataclass(frozen=True, kw_only=True, slots=True)
class Label:
    """A short readout, with its middle `offset` pixels from a point, Y down."""

    at: Point
    offset: tuple[float, float]
    text: str
    color: Color


Primitive: TypeAlias = Line | Fill | Dot | Label
