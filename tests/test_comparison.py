import pytest

import fairbook


def test_methods_share_splits_and_equal_single_runs(graph):
    found = fairbook.compare(graph, ["fairnorm", "gcn"], splits=2, epochs=3, progress=False)
    runs = found.runs.set_index(["method", "split"])
    alone = fairbook.train(graph, "fairnorm", seed=1, epochs=3, progress=False)
    assert runs.loc["fairnorm", 1].to_dict() == pytest.approx(
        {name: 100 * value for name, value in alone.metrics.items()}
    )
    assert (runs.loc["constant classifier", ["sp", "eo"]] == 0).all(axis=None)
    sizes = found.by_group.pivot(index=["split", "group"], columns="method", values="nodes")
    assert sizes["gcn"].equals(sizes["fairnorm"])


def test_a_failed_method_is_reported_and_the_others_are_kept(tmp_path):
    data = fairbook.load("synthetic", nodes=300, num_classes=3)
    report = tmp_path / "report.html"
    found = fairbook.compare(data, ["thresholds", "gcn"], splits=2, epochs=2, report=report)
    assert found.runs.groupby("method")["accuracy"].count()[["thresholds", "gcn"]].tolist() == [
        0,
        2,
    ]
    assert "thresholds failed on split 0" in report.read_text(encoding="utf-8")


def test_a_setting_that_no_method_has_is_refused(graph):
    with pytest.raises(ValueError, match="None of gcn has the setting 'kappa'"):
        fairbook.compare(graph, ["gcn"], kappa=1)
