"""Grade notebooks with a Gradescope archive, without Docker.

Each runs in a process and a folder of its own, under limits. That contains accidents. It is not a
sandbox: the code has the permissions of whoever grades it.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import nbformat
import pandas as pd
import psutil

from fairbook.checks import require_writable
from fairbook.text import to_csv, write_text_whole

POINTS_FILE = "points.json"
GRADED = "graded"
# The call that the archive's run_otter.py makes on Gradescope, with another folder.
RUN_OTTER = "import sys; from otter.run.run_autograder import main; main(sys.argv[1])"


@dataclass(frozen=True)
class Limits:
    seconds: float = 300
    gigabytes: float = 4

    def __post_init__(self) -> None:
        if not (self.seconds > 0 and self.gigabytes > 0):
            raise ValueError("--timeout and --memory must be above 0.")


@dataclass(frozen=True)
class Marks:
    status: str
    scores: dict[str, float] = field(default_factory=dict)  # empty unless it was graded
    failures: str = ""  # Otter's report on the questions that failed a check


def grade_folder(folder: Path, archive: Path, csv: Path, limits: Limits) -> None:
    """A row per file. The CSV is rewritten after each, so an interruption loses no marks."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder.")
    points = question_points(archive)
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(map(is_litter, path.relative_to(folder).parts))
    ]
    if not any(path.suffix.lower() == ".ipynb" for path in files):
        raise ValueError(f"{folder} holds no .ipynb file. If it holds zip files, unpack them.")
    if csv.suffix.lower() != ".csv":
        raise ValueError(f"The name of the CSV file must end in .csv, unlike {csv}.")
    require_writable(csv)
    files = [path for path in files if path.resolve() != csv.resolve()]
    # A name that is not valid Unicode must not keep the whole table from being written.
    names = [path.relative_to(folder).as_posix() for path in files]
    names = [name.encode(errors="backslashreplace").decode() for name in names]
    rows = [{"submission": name, "status": "not graded yet"} for name in names]
    columns = ["submission", *points, "total", "possible", "status"]
    for path, row in zip(files, rows):
        marks = grade_notebook(path, archive, limits)
        scores = {question: marks.scores.get(question, 0) for question in points}
        row |= scores | {"total": sum(scores.values()), "possible": sum(points.values())}
        row["status"] = marks.status
        write_text_whole(csv, to_csv(pd.DataFrame(rows, columns=columns)))
        print(f"{row['submission']!r}: {row['total']:g} of {row['possible']:g}, {marks.status}")


def is_litter(name: str) -> bool:
    return name in (".ipynb_checkpoints", ".git", ".DS_Store", "__MACOSX")


def question_points(archive: Path) -> dict[str, float]:
    if not archive.is_file():
        raise ValueError(f"{archive} is missing. Build first, and check --assignment and --course.")
    try:
        with zipfile.ZipFile(archive) as opened:
            return json.loads(opened.read(POINTS_FILE))
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(f"{archive} is damaged ({error}). Build the course again.") from error


def grade_notebook(path: Path, archive: Path, limits: Limits) -> Marks:
    try:
        notebook = code_of(path)
    except Exception:  # nbformat has no one error for a file that is not a notebook
        return Marks("not a readable notebook")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        work = Path(folder)
        for part in ("submission", "results", "scratch"):
            (work / part).mkdir()
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(work / "source")
        nbformat.write(notebook, work / "submission" / "submission.ipynb")
        if problem := run_within(limits, work):
            return Marks(problem)
        return read_marks(work / "results" / "results.json")


def code_of(path: Path) -> nbformat.NotebookNode:
    """Only the code and its tags: the student's outputs and choice of kernel play no part."""
    cells = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4).cells
    code = [
        nbformat.v4.new_code_cell(cell.source, metadata={"tags": cell.metadata.get("tags", [])})
        for cell in cells
        if cell.cell_type == "code"
    ]
    return nbformat.v4.new_notebook(cells=code)


def run_within(limits: Limits, work: Path) -> str:
    """Run Otter on the folder. Returns what went wrong, or an empty text."""
    scratch, log = str(work / "scratch"), work / "otter.log"
    private = {"TMPDIR": scratch, "IPYTHONDIR": scratch, "JUPYTER_RUNTIME_DIR": scratch}
    with log.open("wb") as errors:
        grader = psutil.Popen(
            [sys.executable, "-c", RUN_OTTER, str(work)],
            cwd=work,
            env=os.environ | private | {"OMP_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
    # The kernel leaves the grader's process group, so its descendants are followed one by one.
    family, deadline = {grader}, time.monotonic() + limits.seconds
    try:
        while grader.poll() is None:
            with contextlib.suppress(psutil.Error):
                family.update(grader.children(recursive=True))
            if time.monotonic() > deadline:
                return f"stopped after {limits.seconds:g} seconds"
            if sum(map(memory_of, family)) > limits.gigabytes * 1e9:
                return f"stopped above {limits.gigabytes:g} GB of memory"
            time.sleep(0.2)
    finally:
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        grader.wait()
    if not grader.returncode:
        return ""
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
    return f"crashed: {lines[-1][:200] if lines else f'exit status {grader.returncode}'}"


def memory_of(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def read_marks(results: Path) -> Marks:
    try:
        tests = json.loads(results.read_text(encoding="utf-8"))["tests"]
    except (OSError, ValueError):
        tests = []
    questions = [test for test in tests if "max_score" in test]
    if not questions:
        return Marks("crashed: the checks did not finish")
    failed = [test["output"] for test in questions if "Test case failed" in test["output"]]
    return Marks(GRADED, {test["name"]: test["score"] for test in questions}, "\n".join(failed))
