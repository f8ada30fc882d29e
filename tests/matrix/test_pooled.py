"""The matrices and chunks that a pool uses, against the kernel's formula."""

import tracemalloc

import numpy as np
import pytest
from support import rbf_matrix

import fsvm as f
from fsvm._base import costs
from fsvm.matrix import tiles
from fsvm.matrix.binding import bind
from fsvm.matrix.computed import random_chunks
from fsvm.matrix.pooled import Held, Recomputed


def matrix_and_values(count, features):
    xs = np.random.default_rng(0).normal(size=(count, features))
    matrix = bind(f.radial_bias(features**0.5), xs, cache_mb=10).matrix
    return matrix, rbf_matrix(xs, xs, 1 / features)


@pytest.mark.parametrize("kind", [Held, Recomputed])
@pytest.mark.parametrize("features", [3, 300])
@pytest.mark.parametrize("repeats", [False, True])
def test_a_pool_is_right_after_any_change_of_members(kind, features, repeats, monkeypatch):
    monkeypatch.setattr(costs, "CHEAP_SQUARE", 70)
    monkeypatch.setattr(costs, "TILE_ROWS", 90)
    rng = np.random.default_rng(1)
    whole, values = matrix_and_values(400, features)
    index = rng.integers(0, 400, 400) if repeats else np.arange(400)
    pool = kind(whole.float32.subset(index), capacity=300)
    for size in (5, 150, 160, 40, 290, 300, 1, 200):
        members = np.sort(rng.permutation(400)[:size])
        pool.change_members(members)
        expected = values[np.ix_(index[members], index[members])]
        assert np.array_equal(pool.members, members)
        np.testing.assert_allclose(pool.diagonal, expected.diagonal())
        for some in (rng.permutation(size), rng.permutation(size)[: size // 5 + 1]):
            weights = rng.normal(size=len(some))
            product = weights @ expected[some]
            np.testing.assert_allclose(pool.square(some), expected[some][:, some], atol=1e-5)
            np.testing.assert_allclose(pool.product(some, weights), product, atol=1e-4)
            np.testing.assert_allclose(pool.product(some, weights, some), product[some], atol=1e-4)


@pytest.mark.parametrize("side", [7, 100, 400])
def test_a_product_from_one_triangle(side, monkeypatch):
    monkeypatch.setattr(costs, "CHEAP_SQUARE", side)
    monkeypatch.setattr(costs, "WORTH_A_TRIANGLE", 10)
    rng = np.random.default_rng(1)
    matrix, values = matrix_and_values(350, 3)
    rows, columns, weights = rng.permutation(350)[:320], rng.permutation(350), rng.normal(size=320)
    for some in (columns, columns[:200], rows):
        expected = weights @ values[rows][:, some]
        np.testing.assert_allclose(matrix.product(rows, weights, some), expected, atol=1e-11)


def test_a_triangle_does_not_keep_a_sum_for_every_band(monkeypatch):
    monkeypatch.setattr(costs, "CHEAP_SQUARE", 40)
    monkeypatch.setattr(tiles, "TILES_AT_ONCE", 4)
    xs = np.random.default_rng(0).normal(size=(2000, 2))
    matrix = bind(f.radial_bias(1.0), xs, cache_mb=10).matrix
    tracemalloc.start()
    tiles.symmetric_sum(matrix.kernel, np.ones(2000), matrix.side, cost=1.0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 40 * 2000 * 8


@pytest.mark.parametrize("count", [10, 5000, 6500, 100_000])
def test_chunks_share_out_the_points_and_double_in_size(count):
    chunks = random_chunks(count)
    assert np.array_equal(np.sort(np.concatenate(chunks)), np.arange(count))
    sizes = [len(chunk) for chunk in chunks]
    assert max(sizes) < 1.3 * costs.LARGEST_CHUNK
    if count > 10:
        assert sizes[:4] == [costs.FIRST_CHUNK * share for share in (1, 1, 2, 4)]
        assert min(sizes) == costs.FIRST_CHUNK
        assert chunks[0].mean() == pytest.approx(count / 2, rel=0.1)
