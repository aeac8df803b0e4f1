import numpy as np
import pytest
from flexor_maya.logic import matrices
from maya._graph import euler
from numpy.testing import assert_allclose
from scipy.linalg import polar


def flat(axes, origin=(0, 0, 0)):
    return matrices.affine(*np.asarray(axes).tolist(), origin)


def test_a_quarter_turn_about_z_takes_x_to_y():
    turned = matrices.from_euler((0, 0, np.pi / 2))
    assert_allclose(matrices.axes(turned)[0], (0, 1, 0), atol=1e-12)


def test_mayas_last_row_is_flexors_last_column():
    matrix = flat([[1, 2, 3], [4, 5, 6], [7, 8, 10]], (11, 12, 13))
    assert matrices.to_flexor(matrix) == [
        (1, 4, 7, 11),
        (2, 5, 8, 12),
        (3, 6, 10, 13),
        (0, 0, 0, 1),
    ]
    assert matrices.from_flexor(matrices.to_flexor(matrix)) == matrix


def test_products_inverses_and_nearest_rotations_are_scipys():
    random = np.random.default_rng(1)
    for _ in range(100):
        one, other = (flat(random.normal(size=(3, 3)), random.normal(size=3)) for _ in "12")
        array = np.reshape(one, (4, 4))
        assert_allclose(matrices.product(one, other), (array @ np.reshape(other, (4, 4))).flat)
        assert_allclose(matrices.inverse(one), np.linalg.inv(array).flat, atol=1e-9)
        unit = array[:3, :3] / np.linalg.norm(array[:3, :3], axis=1, keepdims=True)
        nearest = polar(unit * np.sign(np.linalg.det(unit)))[0]
        assert_allclose(matrices.axes(matrices.rotation_of(one)), nearest, atol=1e-9)


@pytest.mark.parametrize("order", range(6))
def test_each_rotate_order_is_scipys_and_comes_back_with_its_whole_turns(order):
    for angles in np.random.default_rng(order).uniform(-9, 9, (100, 3)):
        rotation = flat(euler(angles, order))
        assert_allclose(matrices.from_euler(angles, order), rotation, atol=1e-12)
        assert_allclose(matrices.to_euler(rotation, order, angles + 0.5), angles, atol=1e-9)


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("middle", [np.pi / 2, -np.pi / 2, np.pi / 2 - 1e-7, np.pi / 2 - 1e-5])
def test_gimbal_lock_still_gives_the_rotation(order, middle):
    angles = [0.4, 0.7, -1.1]
    angles[matrices.ROTATE_ORDERS[order][1]] = middle
    found = matrices.to_euler(flat(euler(angles, order)), order, (0, 0, 0))
    assert_allclose(euler(found, order), euler(angles, order), atol=1e-6)


@pytest.mark.parametrize("scale", [(1, 0, 1), (1e-12,) * 3, (1, np.nan, 1), (np.inf, 1, 1)])
def test_what_is_flat_or_not_finite_has_no_inverse(scale):
    assert not matrices.is_invertible(matrices.scaling(scale))
