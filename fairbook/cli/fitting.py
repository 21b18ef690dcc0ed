"""`fairbook train` and `fairbook compare`."""

import json
import math
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import asdict
from inspect import signature
from typing import Any

from torch_geometric.data import Data

from fairbook.checks import require_writable
from fairbook.comparison import compare
from fairbook.data import DATASETS, describe, load
from fairbook.data.own import read_graph
from fairbook.methods import METHODS, method_name
from fairbook.training import pick_device, train

NOT_SETTINGS = {*signature(train).parameters, *signature(compare).parameters} - {"epochs"}
MANY: dict[str, Any] = {"action": "extend", "type": lambda text: text.split(",")}
READING: dict[str, tuple[str, str, dict[str, Any]]] = {
    "edges": ("FILE", "two ids per row (default: link nearest neighbours)", {}),
    "id": ("COL", "the column that the edges refer to", {}),
    "label": ("COL", "the column to predict", {}),
    "sensitive": ("COL", "the groups; repeat it, or list several with commas", MANY),
    "features": ("COL", "the only columns to use as features", MANY),
    "drop": ("COL", "columns to leave out", MANY),
    "categorical": ("COL", "columns to treat as words", MANY),
    "positive": ("CLASS", "of two classes, the one whose recall EO compares", {}),
    "missing": ("TEXT", "the texts that mean missing, beside a blank", MANY),
    "neighbours": ("K", "how many to link without --edges (default: 10)", {"type": int}),
    "decimal": ("MARK", "the decimal mark, . or ,", {}),
    "delimiter": ("MARK", "one character, tab or space", {}),
    "encoding": ("NAME", "such as utf-8 or cp1250", {}),
    "sheet": ("NAME", "the Excel sheet with the nodes", {}),
    "edge_sheet": ("NAME", "the Excel sheet with the edges", {}),
    "edge_columns": ("A,B", "the edge list's two columns", MANY),
}


def add_commands(commands: Any) -> None:
    one = commands.add_parser("train", help="train one method on one graph")
    one.add_argument("--method", required=True, metavar="NAME", help=", ".join(METHODS))
    one.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    one.add_argument("--json", action="store_true", help="print one JSON object")
    one.add_argument("--predictions", metavar="FILE", help="save each node's prediction as CSV")
    one.set_defaults(command=run_train)
    many = commands.add_parser("compare", help="compare methods over splits, in an HTML report")
    many.add_argument("--methods", metavar="A,B", help="default: a few that suit the graph", **MANY)
    many.add_argument("--splits", type=int, default=5, metavar="N", help="default: 5")
    many.add_argument("--report", required=True, metavar="FILE", help="the page to write")
    many.set_defaults(command=run_compare)
    for command in (one, many):
        _add_shared(command)


def _add_shared(command: ArgumentParser) -> None:
    command.add_argument("dataset", nargs="?", metavar="DATASET", help=", ".join(DATASETS))
    command.add_argument("--epochs", type=int, metavar="N", help="default: the method's own")
    command.add_argument("--device", default="auto", metavar="D", help="auto, cpu, cuda or cuda:N")
    command.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a method's setting"
    )
    own = command.add_argument_group("your own graph, in place of DATASET")
    own.add_argument("--nodes", metavar="FILE", help="CSV, TSV or Excel, with a row per node")
    for name, (metavar, text, more) in READING.items():
        own.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=text, **more)
    own.add_argument(
        "--edge-header", action=BooleanOptionalAction, help="whether the edge list has a header"
    )


def _graph(arguments: Namespace, output: str | None) -> Data:
    """Whatever can be refused without reading the data is refused first."""
    options = {name: getattr(arguments, name) for name in (*READING, "edge_header")}
    options = {name: value for name, value in options.items() if value is not None}
    pick_device(arguments.device)
    if output is not None:
        require_writable(output, inputs=[arguments.nodes, arguments.edges])
    if (arguments.dataset is None) == (arguments.nodes is None):
        raise ValueError(f"Give either --nodes FILE or one data set of: {', '.join(DATASETS)}.")
    if arguments.dataset is not None:
        if options:
            raise ValueError(f"--{next(iter(options)).replace('_', '-')} goes with --nodes.")
        return load(arguments.dataset)
    if "label" not in options:
        raise ValueError("--nodes needs --label, the column to predict.")
    return read_graph(arguments.nodes, **options)


def _settings(arguments: Namespace) -> dict[str, Any]:
    settings = {} if arguments.epochs is None else {"epochs": arguments.epochs}
    for pair in arguments.set:
        name, equals, text = pair.partition("=")
        if not equals or name in NOT_SETTINGS:
            raise ValueError(
                f"--set needs a method's setting and a value, as in lr=0.01: {pair!r}."
            )
        try:
            settings[name] = float(text)
        except ValueError:
            settings[name] = {"true": True, "false": False, "null": None}.get(text.lower(), text)
    return settings


def run_train(arguments: Namespace) -> None:
    method, settings = method_name(arguments.method), _settings(arguments)
    METHODS[method].configure(None, **settings)
    data = _graph(arguments, arguments.predictions)
    where = {"seed": arguments.seed, "device": arguments.device}
    run = train(data, method, progress=sys.stderr.isatty(), **where, **settings)
    if arguments.predictions:
        run.save_predictions(arguments.predictions)
    size = {name: describe(data)[name] for name in ("nodes", "edges", "features")}
    if arguments.json:
        scores = {name: None if math.isnan(v) else v for name, v in run.metrics.items()}
        about = {"method": method, "seed": run.seed, "device": run.device}
        timing = {"seconds_per_epoch": run.seconds_per_epoch, "settings": asdict(run.settings)}
        print(json.dumps(about | size | scores | timing))
        return
    report = run.report()
    print(f"{method} on " + ", ".join(f"{count:,} {name}" for name, count in size.items()))
    print(
        f"epoch {run.epoch} of {run.settings.epochs}, "
        f"{1e3 * run.seconds_per_epoch:.1f} ms each on {run.device}\n\n"
        "Test nodes, in percent, with 95% bootstrap intervals"
    )
    overall = report.overall
    if "dsp" in overall.index and "sp" in run.metrics:
        overall = overall.combine_first(run.report(by_degree=False).overall)
    rates = report.by_group.apply(lambda column: column * (1 if column.name == "nodes" else 100))
    for frame in (100 * overall, rates):
        print(frame.round(2).to_string(na_rep="undefined"), end="\n\n")


def run_compare(arguments: Namespace) -> None:
    methods, settings = (
        [method_name(name) for name in arguments.methods or []],
        _settings(arguments),
    )
    options = {name: getattr(arguments, name) for name in ("splits", "report", "device")}
    data = _graph(arguments, arguments.report)
    print(compare(data, methods, progress=sys.stderr.isatty(), **options, **settings))
    print(f"\nWrote {arguments.report}")
