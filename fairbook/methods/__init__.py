"""The methods, by name. A new one is one file and one line here."""

from fairbook.checks import choose
from fairbook.methods import (
    backbones,
    beyond,
    cfc,
    degfair,
    dsgcn,
    fairadj,
    fairgnn,
    fairnorm,
    fairvgnn,
    fairwalk,
    htr,
    residual2vec,
    tailgnn,
)
from fairbook.methods.base import Method

METHODS: dict[str, type[Method]] = {
    "nonorm": fairnorm.NoNorm,
    "graphnorm": fairnorm.WithGraphNorm,
    "mnorm": fairnorm.WithMNorm,
    "fairnorm": fairnorm.FairNorm,
    "covariance": fairgnn.Covariance,
    "adversarial": fairgnn.Adversarial,
    "fairgnn": fairgnn.FairGNN,
    "htr-ddp": htr.HTR,
    "tied": beyond.Tied,
    "gap-penalty": beyond.GapPenalty,
    "thresholds": beyond.Thresholds,
    "gcn": backbones.GCN,
    "gat": backbones.GAT,
    "sage": backbones.SAGE,
    "degfair-gcn": degfair.DegFairGCN,
    "degfair-gat": degfair.DegFairGAT,
    "degfair-sage": degfair.DegFairSAGE,
    "dsgcn": dsgcn.DSGCN,
    "residual2vec": residual2vec.Residual2Vec,
    "tail-gnn": tailgnn.TailGNN,
    "fairwalk": fairwalk.FairWalk,
    "cfc": cfc.CFC,
    "fairadj": fairadj.FairAdj,
    "fairvgnn": fairvgnn.FairVGNN,
}


def method_name(name: str) -> str:
    return choose("method", name, METHODS, {"graphsage": "sage", "htr": "htr-ddp"})
