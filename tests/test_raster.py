import numpy as np
import pytest

from manikin.body.raster import front_facing, rasterise


def brute_force(corners, size):
    """The nearest face and its depth at each pixel, one triangle at a time."""
    y, x = np.mgrid[: size[1], : size[0]] + 0.5
    faces, depth = np.full(x.shape, -1), np.full(x.shape, -np.inf)
    for number, triangle in enumerate(corners):
        weights = np.stack([x, y, np.ones_like(x)], -1) @ np.linalg.inv(np.column_stack([triangle[:, :2], np.ones(3)]))
        z = np.where((weights >= 0).all(2), weights @ triangle[:, 2], -np.inf)
        faces[z > depth], depth = number, np.maximum(depth, z)
    return faces, depth


@pytest.mark.parametrize("seed", range(4))
def test_matches_brute_force(seed):
    corners = np.random.default_rng(seed).uniform([-20, -20, -1], [80, 60, 1], (25, 3, 3))
    fragments = rasterise(corners, (60, 40))
    faces, depth = brute_force(corners, (60, 40))
    agree = fragments.image(fragments.face.numpy(), -1) == faces
    assert agree.mean() > 0.997
    found = fragments.image(fragments.interpolate(corners)[:, 2], -np.inf)
    np.testing.assert_allclose(found[agree], depth[agree], atol=2e-3)


def test_a_square_of_two_triangles_has_no_gap_and_no_spill():
    a, b, c, d = (2, 2, 0), (2, 8, 0), (8, 8, 0), (8, 2, 0)
    corners = np.array([(a, b, c), (a, c, d)], float)
    fragments = rasterise(corners, (10, 10))
    np.testing.assert_array_equal(fragments.image(np.ones(36)), np.pad(np.ones((6, 6)), 2))
    assert front_facing(corners).all()


def test_the_alpha_test_shows_what_lies_behind():
    far = np.array([(0, 0, 0), (0, 20, 0), (20, 0, 0)], float)
    corners = np.stack([far, far + np.array([0, 0, 1])])
    assert set(rasterise(corners, (8, 8)).face.tolist()) == {1}
    assert set(rasterise(corners, (8, 8), alpha_test=lambda f: f.face.numpy() == 0).face.tolist()) == {0}


def test_nothing_to_draw():
    assert len(rasterise(np.zeros((3, 3, 3)), (8, 8)).pixel) == 0
    assert len(rasterise(np.zeros((0, 3, 3)), (8, 8)).pixel) == 0
