"""The fast paths equal the plain PyG models that the benchmark times them against."""

import pytest
import torch

import fairbook
from fairbook.experiments.plain import PlainDegFair, PlainFairNorm
from fairbook.training import build


def graph(sparse_features=False, **dials):
    data = fairbook.load("synthetic", nodes=150, mean_degree=4, degree_skew=0.5, **dials)
    data.x = data.x.double() * (torch.rand(data.x.shape) < (0.05 if sparse_features else 2))
    return data


def perturbed(data, method, **settings):
    model, split = build(data, method, **settings)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return model, split


def assert_same(model, plain):
    logits = model()
    loss = model.loss(logits)
    plain_logits, plain_loss = plain()
    torch.testing.assert_close(model.graph.restore(logits), plain_logits)
    torch.testing.assert_close(loss, plain_loss)
    loss.backward()
    plain_loss.backward()
    for ours in model.parameters():
        (theirs,) = (p for p in plain.parameters() if p.shape == ours.shape and p.equal(ours))
        torch.testing.assert_close(ours.grad, theirs.grad)


@pytest.mark.parametrize("sparse_adjacency", [False, True])
@pytest.mark.parametrize("sparse_features", [False, True])
@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
def test_fairnorm(float64, activation, sparse_features, sparse_adjacency):
    data = graph(sparse_features)
    model, split = perturbed(data, "fairnorm", activation=activation, kappa=0.3, tau=0.01, hidden=8)
    assert_same(model, PlainFairNorm(model, data, split.train, sparse_adjacency))


@pytest.mark.parametrize("sparse_adjacency", [False, True])
@pytest.mark.parametrize("sparse_features", [False, True])
@pytest.mark.parametrize("backbone", ["gcn", "gat", "sage"])
def test_degfair(float64, backbone, sparse_features, sparse_adjacency):
    data = graph(sparse_features, num_classes=3)
    assert fairbook.data.describe(data)["isolated"] > 0
    model, split = perturbed(data, f"degfair-{backbone}", dropout=0, mu=0.5, lam=0.1, epsilon=0.7)
    assert_same(model, PlainDegFair(model, data, split.train, sparse_adjacency))
