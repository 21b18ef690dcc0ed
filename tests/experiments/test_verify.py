import copy

import pytest

from fairbook.cli import main
from fairbook.experiments.measure import carry_out
from fairbook.experiments.records import SHIPPED, Job, Store, write_record
from fairbook.experiments.verify import differences, peers_of, verify
from fairbook.methods.fairnorm import FairNorm

JOB = Job.of("synthetic", "fairnorm", epochs=6, hidden=8, tau=0.01)


def test_a_change_to_the_code_is_caught(tmp_path, monkeypatch, capsys):
    write_record(tmp_path, JOB, carry_out(JOB))
    assert main(["verify", "--runs", str(tmp_path)]) == 0
    assert "identical" in capsys.readouterr().out
    monkeypatch.setattr(FairNorm, "loss", FairNorm.cross_entropy)
    assert main(["verify", "--runs", str(tmp_path)]) == 1
    assert "DIFFERS: the first losses" in capsys.readouterr().out


def test_other_data_and_other_results_are_caught():
    stored = carry_out(JOB)
    rerun = copy.deepcopy(stored)
    assert differences(stored, rerun | {"data_checksum": "0"}) == ["the data differs"]
    rerun["metrics"]["accuracy"] += 0.01
    assert differences(stored, rerun) == []
    rerun["metrics"] |= {"accuracy": 0.0, "eo": None}
    assert [text.split()[0] for text in differences(stored, rerun)] == ["accuracy", "eo"]


@pytest.mark.parametrize(("epoch", "rounding", "fault"), [(0, 1e-4, 1e-3), (4, 0.03, 0.1)])
def test_the_tolerance_on_the_loss_grows_with_the_epoch(epoch, rounding, fault):
    stored = carry_out(JOB)
    for share, expected in ((rounding, 0), (fault, 1)):
        rerun = copy.deepcopy(stored)
        rerun["curves"]["loss"][epoch] *= 1 + share
        assert len(differences(stored, rerun)) == expected


def test_a_run_that_took_another_path_may_differ_as_its_peers_do():
    stored = carry_out(JOB)
    rerun, peer = copy.deepcopy(stored), copy.deepcopy(stored)
    stored["metrics"]["accuracy"], rerun["metrics"]["accuracy"] = 0.66, 0.716
    peer["metrics"]["accuracy"] = 0.70
    assert len(differences(stored, rerun, [stored, peer])) == 1
    rerun["reported_epoch"] += 1
    assert differences(stored, rerun, [stored, peer]) == []
    rerun["metrics"]["accuracy"] = 0.75
    assert len(differences(stored, rerun, [stored, peer])) == 1


def test_peers_share_the_settings_unless_those_are_too_few():
    store = Store([SHIPPED])
    usual = Job.of("emnlp", "degfair-gcn")
    assert [peer["settings"] for peer in peers_of(usual, store)] == 5 * [store[usual]["settings"]]
    lone = Job.of("emnlp", "fairvgnn", clamp=100)
    assert {peer["settings"]["clamp"] for peer in peers_of(lone, store)} == {1, 100}


@pytest.mark.slow
@pytest.mark.data("german", "chameleon", "emnlp")
def test_stored_runs_still_follow_from_the_code():
    store = Store([SHIPPED])
    for job in [job for job in store if job.dataset not in ("german", "chameleon", "emnlp")]:
        del store[job]
    found = {str(job): faults for job, faults, _ in verify(store, 12, longest=4)}
    assert len(found) == 12 and not any(found.values()), found
