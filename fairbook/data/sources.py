"""Where the raw files come from, and how they reach the disk."""

import csv
import hashlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pooch


class DataUnavailableError(OSError):
    """A raw file is missing or damaged, and could not be downloaded."""


@dataclass(frozen=True)
class Source:
    """One raw file at a pinned address."""

    dataset: str
    file: str
    sha256: str  # empty where only the git hash is known
    git_blob_sha1: str
    url: str

    @property
    def checksum(self) -> str:
        return self.sha256 or self.git_blob_sha1

    def matches(self, path: Path) -> bool:
        content = path.read_bytes()
        if self.sha256:
            return hashlib.sha256(content).hexdigest() == self.sha256
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == self.git_blob_sha1


with Path(__file__).with_name("sources.tsv").open(encoding="utf-8") as _table:
    SOURCES = [Source(**row) for row in csv.DictReader(_table, delimiter="\t")]


def sources_of(dataset: str) -> list[Source]:
    return [source for source in SOURCES if source.dataset == dataset.removesuffix("-clean")]


def cache_folder() -> Path:
    return Path(os.environ.get("FAIRBOOK_CACHE") or pooch.os_cache("fairbook")).expanduser()


def fetch(source: Source) -> Path:
    """The path of a verified copy, downloaded first unless FAIRBOOK_DATA is set."""
    given = os.environ.get("FAIRBOOK_DATA")
    path = (Path(given).expanduser() if given else cache_folder()) / source.dataset / source.file
    if path.is_file() and source.matches(path):
        return path
    if given:
        fault = "does not match its checksum" if path.is_file() else "is missing"
        raise _unavailable(source, path, f"it {fault}, and FAIRBOOK_DATA turns downloads off")
    try:
        _download(source, path)
    except OSError as error:  # the errors of `requests` are OSErrors too
        raise _unavailable(source, path, _reason(error)) from error
    return path


def why_unavailable(dataset: str) -> str | None:
    """Fetch all of a data set's files, and give the reason if one cannot be had."""
    try:
        for source in sources_of(dataset):
            fetch(source)
    except DataUnavailableError as error:
        return str(error)
    return None


def _download(source: Source, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The file gets its name only once it is whole and verified.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder) / source.file
        pooch.HTTPDownloader(progressbar=True, timeout=30)(source.url, str(partial), None)
        if not source.matches(partial):
            raise OSError("the download does not match its checksum")
        partial.replace(path)


def _reason(error: OSError) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code}"
    plain = {
        "ChunkedEncodingError": "the download was cut short",
        "ConnectionError": "the server could not be reached",
    }
    return plain.get(type(error).__name__, str(error))


def _unavailable(source: Source, path: Path, reason: str) -> DataUnavailableError:
    return DataUnavailableError(
        f"Cannot get {source.file} for {source.dataset}: {reason}.\n"
        f"Download it from {source.url}\nand save it as {path}"
    )
