"""`fairbook table`, `reproduce`, `verify` and `bench`."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from fairbook import text
from fairbook.checks import require_range
from fairbook.experiments import tables
from fairbook.experiments.bench import bench
from fairbook.experiments.records import Store, user_folder
from fairbook.experiments.scale import scale
from fairbook.experiments.surveys import with_context
from fairbook.experiments.verify import verify
from fairbook.training import pick_device

EXPORTS = {"csv": text.to_csv, "markdown": text.to_markdown, "latex": text.to_latex}


def add_commands(commands: Any) -> None:
    table = commands.add_parser("table", help="show a table beside the published figures")
    table.add_argument("name", nargs="?", metavar="NAME", help="leave it out to list the tables")
    formats = table.add_mutually_exclusive_group()
    for name in EXPORTS:
        formats.add_argument(
            f"--{name}", dest="export", action="store_const", const=name, help=f"print it as {name}"
        )
    table.add_argument("--yours", action="store_true", help="add your own runs beside the book's")
    table.set_defaults(command=run_table)

    again = commands.add_parser("reproduce", help="carry out the runs that a table lacks")
    again.add_argument("name", metavar="NAME|all", help="a table")
    again.add_argument("--dataset", metavar="D", help="only the runs on this data set")
    again.add_argument("--fresh", action="store_true", help="also rerun what the book has stored")
    again.add_argument("--jobs", type=int, default=1, metavar="N", help="runs at a time")
    again.add_argument("--scheduler", metavar="ADDRESS", help="send the runs to a Dask cluster")
    again.add_argument("--device", default="auto", metavar="D", help="auto, cpu, cuda or cuda:N")
    again.set_defaults(command=run_reproduce)

    check = commands.add_parser("verify", help="rerun some stored runs, and compare")
    check.add_argument("--sample", type=int, default=5, metavar="N", help="default: 5")
    check.add_argument("--seed", type=int, default=0, metavar="N", help="picks the sample")
    check.add_argument(
        "--longest", type=float, default=5, metavar="SECONDS", help="per stored run (default: 5)"
    )
    check.set_defaults(command=run_verify)
    for command in (table, again, check):
        command.add_argument(
            "--runs", type=Path, metavar="FOLDER", help="your records (default: fairbook-runs)"
        )

    speed = commands.add_parser("bench", help="time the fast paths beside plain PyG")
    speed.add_argument("--json", action="store_true", help="print one JSON object")
    speed.add_argument("--scale", action="store_true", help="time graphs of up to a million nodes")
    speed.add_argument("--rounds", type=int, default=9, metavar="N", help="default: 9")
    speed.add_argument("--device", default="auto", metavar="D", help="auto, cpu, cuda or cuda:N")
    speed.set_defaults(command=run_bench)


def run_table(arguments: Namespace) -> None:
    if arguments.name is None:
        print("\n".join(f"{name:20}{spec.title}" for name, spec in tables.TABLES.items()))
        return
    frame = tables.table(arguments.name, yours=arguments.yours, folder=arguments.runs)
    if arguments.export:
        print(EXPORTS[arguments.export](frame), end="")
        return
    spec = tables.declared(arguments.name)
    spread = "standard error" if spec.standard_error else "standard deviation"
    print(spec.title + ("" if spec.build else f" (percent; mean ± {spread})"))
    print(text.as_words(frame.drop(columns="table", errors="ignore")).to_string(index=False))


def run_reproduce(arguments: Namespace) -> int:
    folder = arguments.runs or user_folder()
    options = {
        n: getattr(arguments, n) for n in ("dataset", "fresh", "jobs", "scheduler", "device")
    }
    new, unavailable = tables.reproduce(arguments.name, folder=folder, **options)
    failed = sum(record["status"] != "ok" for record in new.values())
    for dataset, reason in sorted(unavailable.items()):
        print(f"{dataset}: not run. {reason}", file=sys.stderr)
    if new:
        print(f"Stored {len(new)} runs in {folder}. {failed} of them failed or diverged.")
    else:
        hint = "" if arguments.fresh else " To repeat the book's runs here, add --fresh."
        print(f"No {'other ' if unavailable else ''}run is missing.{hint}")
    # A table that lacks only Pokec is as whole as it can be, unless Pokec was asked for.
    asked = [name for name in unavailable if arguments.dataset or not name.startswith("pokec")]
    return int(bool(failed or asked))


def run_verify(arguments: Namespace) -> int:
    store, differing = Store([arguments.runs]) if arguments.runs else Store.everything(), 0
    options = {"seed": arguments.seed, "longest": arguments.longest}
    for job, differences, identical in verify(store, arguments.sample, **options):
        outcome = "identical" if identical else "within tolerance"
        print(
            f"{job}: {'DIFFERS: ' + '; '.join(differences) if differences else outcome}", flush=True
        )
        differing += bool(differences)
    return int(differing > 0)


def run_bench(arguments: Namespace) -> None:
    require_range("rounds", arguments.rounds, 1)
    device = pick_device(arguments.device)
    result = with_context(
        scale(device) if arguments.scale else bench(device, arguments.rounds), device
    )
    if arguments.json:
        print(json.dumps(result, indent=1))
        return
    print(f"Medians on {result['device']}, {result['threads']} threads")
    frame = pd.DataFrame(result["rows"]).drop(columns="all_ms", errors="ignore")
    print(text.as_words(frame).to_string(index=False))
