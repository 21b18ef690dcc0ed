import fairlearn.metrics as fairlearn
import numpy as np
import pytest
import torch

from fairbook import metrics, theory


@pytest.mark.parametrize("seed", range(10))
def test_equal_fairlearn(seed):
    rng = np.random.default_rng(seed)
    pred, y = rng.integers(2, size=(2, 300))
    group = rng.choice(["a", "b", "c", "d"][: 2 + seed % 3], 300)
    sp = fairlearn.demographic_parity_difference(y, pred, sensitive_features=group)
    eo = fairlearn.equal_opportunity_difference(y, pred, sensitive_features=group)
    assert metrics.statistical_parity_gap(torch.tensor(pred), group) == pytest.approx(sp)
    assert metrics.equal_opportunity_gap(pred, list(y), group) == pytest.approx(eo)


def test_several_classes_by_hand():
    y, pred, group = [0, 1, 2, 2] * 2, [0, 1, 2, 0, 0, 0, 2, 2], [0] * 4 + [1] * 4
    assert metrics.statistical_parity_gap(pred, group) == pytest.approx((0 + 0.25 + 0.25) / 3)
    assert metrics.equal_opportunity_gap(pred, y, group) == pytest.approx((0 + 1 + 0.5) / 3)


def test_degree_gaps_by_hand():
    degree, y = np.arange(20), np.arange(20) % 2  # the groups are nodes 0 to 3, and 16 to 19
    pred = np.r_[0, 0, 0, 1, y[4:]]
    assert metrics.degree_parity_gap(pred, degree) == pytest.approx(0.25)
    assert metrics.degree_opportunity_gap(pred, y, degree) == pytest.approx((0 + 0.5) / 2)
    assert metrics.degree_groups([0] * 6 + [1, 2, 3, 4]).tolist() == [0] * 6 + [-1, -1, 1, 1]


@pytest.mark.parametrize("hops", [1, 2, 3])
def test_generalized_degree_counts_walks(graph, hops):
    adjacency = theory.aggregation(graph.edge_index, 200, "sum") - np.eye(200)
    expected = np.linalg.matrix_power(adjacency, hops).sum(1)
    assert np.array_equal(metrics.generalized_degree(graph.edge_index, 200, hops=hops), expected)


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        (
            lambda: metrics.equal_opportunity_gap([1, 0], [1, 0], ["a", "b"]),
            "group 'b' has no node of class 1",
        ),
        (lambda: metrics.statistical_parity_gap([1, 0], [3, 3]), "only group 3"),
        (
            lambda: metrics.statistical_parity_gap([1, 0], [0, 1], groups=[0, 1, 2]),
            "group 2 has no nodes",
        ),
        (lambda: metrics.degree_parity_gap([1, 0, 1], [4, 4, 4]), "'high degree' has no nodes"),
        (lambda: metrics.accuracy([], []), "no nodes"),
    ],
)
def test_undefined_is_nan_with_a_warning(measure, message):
    with pytest.warns(metrics.UndefinedMetricWarning, match=message):
        assert np.isnan(measure())


def test_a_class_that_a_group_lacks_is_left_out():
    with pytest.warns(metrics.UndefinedMetricWarning, match="leaves out a class"):
        gap = metrics.equal_opportunity_gap([0, 1, 2, 0, 0], [0, 1, 2, 0, 1], [0, 0, 0, 1, 1])
    assert gap == pytest.approx(0.5)


def test_the_bootstrap_matches_the_normal_approximation():
    group = np.arange(4000) % 2
    pred = np.random.default_rng(0).random(4000) < 0.3 + 0.3 * group
    report = metrics.group_report(pred, np.ones(4000), group)
    value, low, high = report.overall.loc["sp"]
    assert low < value < high
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt((0.21 + 0.24) / 2000), rel=0.1)
    assert report.by_group["predicted 1"].tolist() == pytest.approx(
        [pred[::2].mean(), pred[1::2].mean()]
    )


@pytest.mark.parametrize(
    ("pred", "group", "message"),
    [
        ([0.2, 0.9], [0, 1], "not scores"),
        ([0, 1], [0, 1, 1], "lengths"),
        ([0, 1], [0, np.nan], "missing at position 1"),
    ],
)
def test_bad_input(pred, group, message):
    with pytest.raises(ValueError, match=message):
        metrics.statistical_parity_gap(pred, group)
