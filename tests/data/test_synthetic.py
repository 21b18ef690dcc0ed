import pytest
import torch

import fairbook
from fairbook.data import describe, split_nodes


@pytest.mark.parametrize(("homophily", "share", "bias"), [(0.2, 0.5, 0), (0.9, 0.3, 0.4)])
def test_the_dials_do_what_they_say(homophily, share, bias):
    dials = {"homophily": homophily, "group_share": share, "label_bias": bias}
    data = fairbook.load("synthetic", nodes=20_000, feature_bias=2, signal=0, **dials)
    counts, one = describe(data), data.sens == 1
    assert counts["edges_within"] / counts["edges"] == pytest.approx(homophily, abs=0.01)
    assert counts["edges"] == pytest.approx(100_000, rel=0.01)
    assert one.float().mean() == pytest.approx(share)
    assert data.y[one].float().mean() - data.y[~one].float().mean() == pytest.approx(bias, abs=0.03)
    assert (data.x[one].mean(0) - data.x[~one].mean(0)).norm() == pytest.approx(2, abs=0.1)


def test_degree_skew_makes_hubs():
    largest = [
        fairbook.load("synthetic", degree_skew=s).edge_index[0].bincount().max() for s in (0, 0.7)
    ]
    assert largest[1] > 5 * largest[0]


def test_the_seed_fixes_the_graph():
    a, b, c = (fairbook.load("synthetic", seed=seed) for seed in (1, 1, 2))
    assert a.x.equal(b.x) and a.edge_index.equal(b.edge_index) and not a.x.equal(c.x)


def test_bad_dials():
    with pytest.raises(ValueError, match="homophily must be between 0 and 1"):
        fairbook.load("synthetic", homophily=2)
    with pytest.raises(MemoryError, match="would need about .* GB"):
        fairbook.load("synthetic", nodes=2 * 10**9, num_features=10**4)


def test_a_split_covers_the_labelled_nodes_once(graph):
    graph.y[:40] = -1
    split = split_nodes(graph, seed=1)
    assert [len(part) for part in split] == [80, 40, 40]
    assert torch.cat(split).sort().values.tolist() == list(range(40, 200))
