"""Build the course from its master notebooks, or grade a folder of submissions."""

import argparse
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

from address import ROOT
from course_build import MASTERS, PAGES, archive_path, build, write_pages
from course_grade import Limits, grade_folder

OUT = ROOT / "_build" / "course"


def parser() -> argparse.ArgumentParser:
    program = argparse.ArgumentParser(prog="course.py", description=__doc__)
    commands = program.add_subparsers(dest="command", required=True)

    option = commands.add_parser(
        "build", help="make the student notebooks, the solutions and the Gradescope archives"
    ).add_argument
    option("--masters", type=Path, default=MASTERS, help="a folder of assignment-N.ipynb")
    option("--seed", type=int, default=0, help="draws the hidden inputs (default: 0)")
    option("--out", type=Path, default=OUT, help="where to write (default: _build/course)")
    option("--no-verify", action="store_true", help="do not grade the solutions first")
    option("--book", action="store_true", help="also rewrite the notebooks in book/course")

    option = commands.add_parser(
        "grade",
        help="run the submissions, and write their marks",
        description="This runs students' code with your permissions. It is not a sandbox.",
    ).add_argument
    option("submissions", type=Path, help="a folder of notebooks, which may have subfolders")
    option("--assignment", type=int, required=True, metavar="N")
    option("--csv", type=Path, required=True, metavar="FILE")
    option("--course", type=Path, default=OUT, help="the --out of the build to grade with")
    option("--timeout", type=float, default=Limits.seconds, help="seconds for each submission")
    option("--memory", type=float, default=Limits.gigabytes, help="GB for each submission")
    option("--overwrite", action="store_true", help="replace the CSV file if it exists")
    return program


def run_build(asked: argparse.Namespace) -> None:
    if asked.book and asked.masters.resolve() != MASTERS.resolve():
        raise ValueError("--book would publish your own masters. It works only with course/.")
    students = build(asked.masters, asked.out, asked.seed, verify=not asked.no_verify)
    if asked.book:
        write_pages(students, PAGES)
    print(f"Hand out {asked.out / 'student'}. Keep {asked.out / 'instructor'} to yourself.")
    if asked.seed == 0:
        print("Seed 0 is public. For a real class, choose your own with --seed.")


def run_grade(asked: argparse.Namespace) -> None:
    if asked.csv.is_file() and not asked.overwrite:
        raise ValueError(f"{asked.csv} exists. Choose another name, or add --overwrite.")
    archive = archive_path(asked.course, f"assignment-{asked.assignment}")
    grade_folder(asked.submissions, archive, asked.csv, Limits(asked.timeout, asked.memory))
    print(f"Wrote {asked.csv}.")


def main(arguments: Sequence[str] | None = None) -> None:
    asked = parser().parse_args(arguments)
    if importlib.util.find_spec("otter") is None:
        sys.exit("error: Otter is missing. In the repository, run: pip install -e '.[course]'")
    try:
        (run_build if asked.command == "build" else run_grade)(asked)
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
