"""Rerun stored runs, and compare: records must not drift from the code."""

import functools
import itertools
import random
from collections.abc import Iterator, Sequence

import numpy as np

from fairbook.checks import require_range
from fairbook.data.sources import DataUnavailableError, why_unavailable
from fairbook.experiments.measure import carry_out
from fairbook.experiments.records import Job, Record, Store

# Another processor rounds otherwise, and training amplifies that. So the first epochs, before it
# has grown, must match closely, and the end only as well as two seeds would.
EARLY_TOLERANCES = np.array([0.0002, 0.01, 0.01, 0.05, 0.05])  # on the loss, epoch by epoch
PARTED = 0.005  # a loss that differs by more has taken another path
LOSS_FLOOR = 0.2  # an adversary can bring a loss near 0, where a relative error means nothing
TOLERANCES = {"accuracy": 0.04, "sp": 0.1, "eo": 0.1, "dsp": 0.1, "deo": 0.15}
ENOUGH_PEERS = 5


def differences(stored: Record, rerun: Record, peers: Sequence[Record] = ()) -> list[str]:
    """In words, whatever is out of tolerance. `peers` show how far such runs vary."""
    if stored["status"] != rerun["status"]:
        return [f"it was {stored['status']}, and is now {rerun['status']} {rerun.get('error', '')}"]
    if stored["data_checksum"] != rerun["data_checksum"]:
        return ["the data differs"]
    if stored["status"] != "ok":
        return []
    found = []
    was, now = (np.array(record["curves"]["loss"]) for record in (stored, rerun))
    error, early = abs(now - was) / (abs(was) + LOSS_FLOOR), len(EARLY_TOLERANCES)
    if not (error[:early] <= EARLY_TOLERANCES[: len(error)]).all():
        found.append(f"the first losses were {was[:early]}, and are {now[:early]}")
    parted = (error > PARTED).any() or stored["reported_epoch"] != rerun["reported_epoch"]
    gaps = ("sp", "eo") if "sp" in stored["metrics"] else ("dsp", "deo")
    for name in ("accuracy", *gaps):
        old, new = (np.float64(record["metrics"][name]) for record in (stored, rerun))
        seen = [peer["metrics"][name] for peer in peers if peer["metrics"][name] is not None]
        allowed = TOLERANCES[name] + (np.ptp(seen) if parted and seen else 0)
        if not np.isclose(old, new, rtol=0, atol=allowed, equal_nan=True):
            found.append(f"{name} was {old:.2%}, and is now {new:.2%}")
    return found


def peers_of(job: Job, store: Store) -> list[Record]:
    """The job under other seeds. A search has too few, and takes its method's other settings."""
    kin = {
        other: record
        for other, record in store.items()
        if (other.dataset, other.method, record["status"]) == (job.dataset, job.method, "ok")
    }
    seeds = [record for other, record in kin.items() if other.settings == job.settings]
    return seeds if len(seeds) >= ENOUGH_PEERS else list(kin.values())


def verify(
    store: Store, sample: int = 5, *, seed: int = 0, longest: float = 5.0
) -> Iterator[tuple[Job, list[str], bool]]:
    """Rerun `sample` runs that took at most `longest` seconds, of as many methods as possible.

    Yields each job, its differences, and whether every stored digit came out the same.
    """
    require_range("sample", sample, 1)
    jobs = [
        job
        for job, record in store.items()
        if record["status"] == "ok" and record["cpu_seconds"] <= longest
        if record["device"].startswith("cpu")  # a GPU draws other dropout masks
    ]
    if not jobs:
        raise ValueError(f"No stored run took at most {longest:g} seconds. Raise --longest.")
    random.Random(seed).shuffle(jobs)
    first_of_each = {job.method: job for job in reversed(jobs)}
    jobs.sort(key=lambda job: first_of_each[job.method] is not job)
    obstacle = functools.cache(why_unavailable)
    chosen = list(itertools.islice((job for job in jobs if not obstacle(job.dataset)), sample))
    if not chosen:
        raise DataUnavailableError(obstacle(jobs[0].dataset))
    for job in chosen:
        rerun = carry_out(job)
        # A rerun may measure more than its record holds.
        same = all(
            store[job][part].items() <= rerun.get(part, {}).items()
            for part in ("metrics", "curves")
        )
        yield job, differences(store[job], rerun, peers_of(job, store)), same
