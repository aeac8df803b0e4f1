"""Affine matrices as Maya has them: 16 numbers, row by row, with the translation in the last row.

A point is a row, so `product(first, second)` applies `first` and then `second`.
"""

import math
from collections.abc import Iterable, Sequence
from typing import TypeAlias

Matrix: TypeAlias = tuple[float, ...]
Vector: TypeAlias = tuple[float, ...]

# The axes in the order that they apply, by the value of `rotateOrder`.
ROTATE_ORDERS = ((0, 1, 2), (1, 2, 0), (2, 0, 1), (0, 2, 1), (1, 0, 2), (2, 1, 0))
# Where the middle angle's cosine is less, single precision cannot tell the outer two apart.
GIMBAL_LOCK = 1e-6


def affine(
    x: Iterable[float], y: Iterable[float], z: Iterable[float], origin: Iterable[float] = (0, 0, 0)
) -> Matrix:
    return (*x, 0.0, *y, 0.0, *z, 0.0, *origin, 1.0)


def scaling(factors: Sequence[float]) -> Matrix:
    return affine((factors[0], 0, 0), (0, factors[1], 0), (0, 0, factors[2]))


IDENTITY = scaling((1.0, 1.0, 1.0))


def axes(matrix: Matrix) -> tuple[Vector, Vector, Vector]:
    return matrix[0:3], matrix[4:7], matrix[8:11]


def axis_lengths(matrix: Matrix) -> Vector:
    return tuple(math.hypot(*axis) for axis in axes(matrix))


def position(matrix: Matrix) -> Vector:
    return matrix[12:15]


def moved_to(matrix: Matrix, origin: Iterable[float]) -> Matrix:
    return (*matrix[:12], *origin, 1.0)


def to_flexor(matrix: Matrix) -> list[Vector]:
    """Flexor's points are columns, so its rows are Maya's columns."""
    return [matrix[column::4] for column in range(4)]


def from_flexor(rows: Iterable[Iterable[float]]) -> Matrix:
    return tuple(number for column in zip(*rows, strict=True) for number in column)


def product(matrix: Matrix, *others: Matrix) -> Matrix:
    for other in others:
        columns = to_flexor(other)
        rows = matrix[0:4], matrix[4:8], matrix[8:12], matrix[12:16]
        matrix = tuple(
            [a * e + b * f + c * g + d * h for a, b, c, d in rows for e, f, g, h in columns]
        )
    return matrix


def dot(one: Vector, other: Vector) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


def determinant(matrix: Matrix) -> float:
    x, y, z = axes(matrix)
    return dot(x, _cross(y, z))


def is_invertible(matrix: Matrix) -> bool:
    """False for one that is flat, not finite, or scaled as near to nothing as Maya allows."""
    lengths = axis_lengths(matrix)
    is_solid = abs(determinant(matrix)) > 1e-9 * math.prod(lengths)
    return is_solid and min(lengths) > 1e-9 and all(map(math.isfinite, matrix))


def inverse(matrix: Matrix) -> Matrix:
    columns = _dual_axes(matrix)
    x, y, z = zip(*columns, strict=True)
    return affine(x, y, z, [-dot(position(matrix), column) for column in columns])


def rotation_of(matrix: Matrix) -> Matrix:
    """The nearest rotation. A mirror counts as a rotation with all three axes negated."""
    sign = math.copysign(1.0, determinant(matrix))
    rows = zip(axes(matrix), axis_lengths(matrix), strict=True)
    matrix = affine(*([sign * number / length for number in axis] for axis, length in rows))
    # Newton's iteration for the polar decomposition: average it with its inverse transpose.
    for _ in range(50):
        dual = affine(*_dual_axes(matrix))
        is_close = math.dist(matrix, dual) < 1e-6
        matrix = tuple([(one + other) / 2 for one, other in zip(matrix, dual, strict=True)])
        if is_close:
            break
    return matrix


def rigid(matrix: Matrix) -> Matrix:
    return moved_to(rotation_of(matrix), position(matrix))


def from_euler(angles: Sequence[float], order: int = 0) -> Matrix:
    return product(*(_turn(axis, angles[axis]) for axis in ROTATE_ORDERS[order]))


def to_euler(rotation: Matrix, order: int, near: Sequence[float]) -> Vector:
    """Of all the X, Y and Z angles that make a rotation, those nearest to `near`."""
    i, j, k = ROTATE_ORDERS[order]
    parity = 1.0 if j == (i + 1) % 3 else -1.0
    rows = axes(rotation)
    cosine = math.hypot(rows[i][i], rows[i][j])
    middle = math.atan2(-parity * rows[i][k], cosine)
    first = near[i] if cosine < GIMBAL_LOCK else math.atan2(parity * rows[j][k], rows[k][k])
    remaining = axes(product(_turn(i, -first), rotation))
    last = math.atan2(-parity * remaining[j][i], remaining[j][j])

    def wrapped(*in_order: float) -> Vector:
        by_axis = dict(zip((i, j, k), in_order, strict=True))
        return tuple(near[n] + math.remainder(by_axis[n] - near[n], math.tau) for n in range(3))

    both = wrapped(first, middle, last), wrapped(first + math.pi, math.pi - middle, last + math.pi)
    return min(both, key=lambda angles: math.dist(angles, near))


def _turn(axis: int, angle: float) -> Matrix:
    numbers, (a, b) = list(IDENTITY), ((axis + 1) % 3, (axis + 2) % 3)
    numbers[5 * a] = numbers[5 * b] = math.cos(angle)
    numbers[4 * a + b], numbers[4 * b + a] = math.sin(angle), -math.sin(angle)
    return tuple(numbers)


def _cross(one: Vector, other: Vector) -> Vector:
    (a, b, c), (d, e, f) = one, other
    return b * f - c * e, c * d - a * f, a * e - b * d


def _dual_axes(matrix: Matrix) -> list[Vector]:
    """The rows of the inverse transpose."""
    (x, y, z), volume = axes(matrix), determinant(matrix)
    crossed = _cross(y, z), _cross(z, x), _cross(x, y)
    return [(a / volume, b / volume, c / volume) for a, b, c in crossed]
