"""Run the jobs that are missing: in turn, on several cores, or on a Dask cluster."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from joblib import Parallel, delayed
from tqdm import tqdm

from fairbook.checks import require_module, require_range
from fairbook.data.sources import why_unavailable
from fairbook.experiments.measure import carry_out
from fairbook.experiments.plans import Row
from fairbook.experiments.records import Job, Record, Store, write_record
from fairbook.training import pick_device


def run_missing(
    rows: Sequence[Row],
    store: Store,
    folder: Path,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    device: str = "cpu",
    progress: bool = True,
) -> tuple[dict[Job, Record], dict[str, str]]:
    """Add what `rows` lack to `store` and `folder`, each record as soon as its run ends.

    Returns the new records, and for each data set that could not be had, the reason.
    """
    require_range("jobs", jobs, 1)
    if scheduler is None:
        pick_device(device)
    folder.mkdir(parents=True, exist_ok=True)
    new: dict[Job, Record] = {}
    unavailable: dict[str, str] = {}
    with tqdm(total=0, unit="run", disable=not progress, smoothing=0.05) as bar:
        while True:  # a round per stage of the searches
            wanted = dict.fromkeys(job for row in rows for job in row.missing(store))
            for dataset in {job.dataset for job in wanted} - set(unavailable):
                if reason := why_unavailable(dataset):
                    unavailable[dataset] = reason
            todo = [job for job in wanted if job not in new and job.dataset not in unavailable]
            if not todo:
                return new, unavailable
            bar.total += len(todo)
            bar.refresh()
            for job, outcome in _outcomes(todo, jobs, scheduler, device):
                store[job] = new[job] = write_record(folder, job, outcome)
                if outcome["status"] != "ok":
                    bar.write(f"{job} {outcome['status']}: {outcome['error']}", file=sys.stderr)
                bar.update()


def _paired(job: Job, device: str) -> tuple[Job, Record]:
    return job, carry_out(job, device)


def _outcomes(
    todo: list[Job], jobs: int, scheduler: str | None, device: str
) -> Iterator[tuple[Job, Record]]:
    """In the order in which they finish. Only this process writes, so workers need no disk."""
    if scheduler is None:
        parallel = Parallel(min(jobs, len(todo)), return_as="generator_unordered", batch_size=1)
        yield from parallel(delayed(_paired)(job, device) for job in todo)
        return
    distributed = require_module("distributed", "--scheduler", "dask[distributed]")
    with distributed.Client(scheduler, timeout=10) as client:
        futures = client.map(_paired, todo, device=device, pure=False)
        for future in distributed.as_completed(futures):
            yield future.result()
