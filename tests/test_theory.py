"""The lemma and the theorems as properties."""

import numpy as np
import pytest
import torch

import fairbook
from fairbook import theory


@pytest.mark.parametrize("kind", ["gcn", "mean", "sum"])
def test_lemma_1(kind):
    rng = np.random.default_rng(0)
    for seed in range(60):
        nodes, k = int(rng.integers(8, 40)), int(rng.integers(1, 5))
        graph = fairbook.load("synthetic", nodes=nodes, mean_degree=rng.uniform(0, 10), seed=seed)
        spectra = theory.spectra(
            theory.aggregation(graph.edge_index, nodes, kind), np.arange(nodes) % k
        )
        assert len(spectra.shifted) == nodes - k and spectra.violation < 1e-12


def test_a_violation_shows_on_either_side():
    plain = np.array([1.0, 2, 3, 4])
    assert theory.Spectra(plain, np.array([0.5, 3])).violation == 0.5
    assert theory.Spectra(plain, np.array([3.25, 3.5])).violation == 0.25


def test_the_shift_is_the_papers_product():
    group = np.array([0, 1, 1, 0, 1])
    n0, n1 = (np.eye(5) - np.outer(e, e) / e.sum() for e in (1 - group, group))
    np.testing.assert_allclose(theory.shift_matrix(group), n0 @ n1, atol=1e-15)


@pytest.mark.parametrize("p", [1, 1.5, 2, np.inf])
@pytest.mark.parametrize(
    ("activation", "constant"), [(torch.relu, 1), (torch.tanh, 1), (torch.sigmoid, 0.25)]
)
def test_theorem_2(float64, activation, constant, p):
    group = torch.arange(12) % 2
    sides = [
        theory.mean_gap_bound(h, group, activation, p=p, lipschitz=constant)
        for h in 0.3 * torch.randn(50, 2, 3)[:, group]
        + torch.rand(50, 1, 1) ** 4 * torch.randn(50, 12, 3)
    ]
    assert 0.7 < max(side.gap / side.bound for side in sides) <= 1


def test_descent_has_the_predicted_rate():
    rng = np.random.default_rng(0)
    z, y = rng.standard_normal((30, 4)) + 1, rng.standard_normal(30)
    errors = theory.descent_errors(z, y, 150)
    assert errors[-1] / errors[-2] == pytest.approx(1 - 1 / theory.condition_number(z), rel=1e-3)


def test_the_shift_can_raise_the_condition_number():
    z = np.array([[1, 0], [-1, 0], [0, 1.4], [0, 0.2]])
    assert theory.condition_number(z) == pytest.approx(1)
    assert theory.condition_number(theory.shift(z, [0, 0, 1, 1])) == pytest.approx(2 / 0.72)


def test_a_huge_spectrum_is_refused():
    with pytest.raises(MemoryError, match="1,000,000 nodes would need about 32,000.0 GB"):
        theory.aggregation(torch.empty(2, 0, dtype=torch.long), 10**6)
