"""Expected values, worked out without Flexor."""

import numpy


def matrix(at=(0, 0, 0), axis=(0, 1, 0), degrees=0, scale=1):
    x, y, z = numpy.asarray(axis) / numpy.linalg.norm(axis)
    cross, angle = numpy.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]), numpy.radians(degrees)
    turn = numpy.eye(3) + numpy.sin(angle) * cross + (1 - numpy.cos(angle)) * cross @ cross
    whole = numpy.eye(4)
    whole[:3, :3], whole[:3, 3] = turn * scale, at
    return whole


def carry(by, point):
    return numpy.asarray(point) @ by[:3, :3].T + by[:3, 3]


def model(skeleton, pose, bone):
    """One bone's matrix in the scene, from a (bones, 10) array."""
    records, index, whole = numpy.asarray(pose, float), skeleton.index(bone), numpy.eye(4)
    while index is not None:
        at, axis, w, scale = numpy.split(records[index], [3, 6, 7])
        degrees = numpy.degrees(2 * numpy.arctan2(numpy.linalg.norm(axis), w[0]))
        whole = matrix(at, axis if axis.any() else (1, 0, 0), degrees, scale) @ whole
        index = skeleton.parents[index]
    return whole


def joint(skeleton, pose, bone):
    return model(skeleton, pose, bone)[:3, 3]


def degrees_between(one, other):
    return numpy.degrees(numpy.arctan2(numpy.linalg.norm(numpy.cross(one, other)), one @ other))


def assert_close(found, expected, tolerance=1e-5):
    numpy.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)
