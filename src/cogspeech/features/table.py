"""The user's own numbers, from a CSV file or a workbook with a row for each recording or each speaker."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from cogspeech.corpus import values
from cogspeech.corpus.records import Recording
from cogspeech.corpus.tables import Row, column_name, find_table, squeezed
from cogspeech.errors import UserError
from cogspeech.features.extractor import Extractor, Places
from cogspeech.features.source import Given
from cogspeech.settings import Listed, Lower

NAMING = ("id", "path", "speaker")
OUTCOMES = ("label", "split", "mmse", "moca")
UNNAMED = re.compile(r"(?:unnamed\d+)?")  # row numbers, which often follow the order of the classes
SMALLEST_CODE = 99  # a measure may well be exactly -1


def _key(cell: str, column: str) -> str:
    """As the corpus spells an id or a speaker. A file's name stands for the id that it would give."""
    name = values.folded(cell)
    return values.stem(re.split(r"[/\\]", name)[-1]) if column != "speaker" else name


def _headers(path: Path, row: Row, asked: Sequence[str] | None) -> list[str]:
    written = [header for header, _ in row.written if not UNNAMED.fullmatch(squeezed(header))]
    if asked is None:
        headers = [header for header in written if column_name(header) not in NAMING]
    elif absent := [name for name in asked if squeezed(name) not in map(squeezed, written)]:
        raise UserError(f'{path}: there is no column "{absent[0]}", which `columns` names')
    else:
        headers = [header for header in written if squeezed(header) in map(squeezed, asked)]
    if twice := [header for header in headers if headers.count(header) > 1]:
        raise UserError(f'{path}: two columns are called "{twice[0]}". Rename one')
    if not headers:
        raise UserError(f"{path}: it has no column of numbers")
    return headers


def _numbers(row: Row, headers: Sequence[str]) -> dict[str, float | None]:
    cells, numbers = dict(row.written), {}
    try:
        if row.fault:
            raise ValueError(row.fault)
        for header in headers:
            values.check_real(cells[header], header)
            numbers[header] = values.number(cells[header], header)
    except ValueError as error:
        raise UserError(f"{row.origin}: {error}. Mend it, or list the columns to use under `columns`") from None
    return numbers


@lru_cache(maxsize=8)
def _read(
    path: Path, version: tuple[int, int], by: str, columns: tuple[str, ...] | None
) -> tuple[str, dict[str, dict[str, Any]]]:
    """Whether it is by id or by speaker, and each one's numbers. `version` only keys the cache."""
    wanted = {"auto": NAMING, "id": NAMING[:2], "speaker": NAMING[2:]}[by]
    column, rows = next(((name, found) for name in wanted if (found := find_table(path, [name]))), ("", []))
    if not rows:
        raise UserError(f"{path}: no header row with the column {' or '.join(wanted)}, and rows below it")
    headers, table = _headers(path, rows[0], columns), {}
    for row in rows:
        if (key := _key(row.cells[column], column)) in table or not key:
            raise UserError(f'{row.origin}: the {column} "{row.cells[column]}" is empty, or has a row already')
        table[key] = _numbers(row, headers)
    for header in headers:
        known = [number for numbers in table.values() if (number := numbers[header]) is not None]
        if not known:
            raise UserError(f'{path}: the column "{header}" is empty. Fill it in, or delete it')
        if codes := [code for code in values.missing_codes(known, header) if abs(code) >= SMALLEST_CODE]:
            raise UserError(
                f"{path}: {header} {codes[0]:g} looks like a code for a missing value; leave the cell empty"
            )
    return "speaker" if column == "speaker" else "id", table


class Table(Extractor):
    path: str
    by: Annotated[Literal["auto", "id", "speaker"], Lower] = "auto"
    columns: Annotated[tuple[str, ...], Listed] | None = None

    def files(self, places: Places) -> list[Path]:
        return [places.study / self.path.replace("\\", "/")]

    def _table(self, places: Places) -> tuple[str, dict[str, dict[str, Any]]]:
        (path,) = self.files(places)
        if not path.is_file():
            raise UserError(f"there is no table {path}. Put it there; a queued run sees only one in the corpus folder")
        return _read(path, (path.stat().st_ctime_ns, path.stat().st_size), self.by, self.columns)

    def _rows(self, recordings: Sequence[Recording], places: Places) -> tuple[str, list[dict[str, Any] | None]]:
        by, table = self._table(places)
        return by, [table.get(_key(getattr(recording, by), by)) for recording in recordings]

    def check(self, target: str, places: Places) -> None:
        (path,), (_, table) = self.files(places), self._table(places)
        barred = [column_name(target), *(OUTCOMES if self.columns is None else ())]
        if found := [header for header in next(iter(table.values())) if column_name(header) in barred]:
            raise UserError(f'{path}: "{found[0]}" would give the answer away. List the columns to use under `columns`')

    def faults(self, recordings: Sequence[Recording], places: Places) -> dict[str, str]:
        by, rows = self._rows(recordings, places)
        why = f"{self.path} has no row for its {by}; add one, with empty cells for what is unknown"
        return {recording.id: why for recording, row in zip(recordings, rows, strict=True) if row is None}

    def source(self, recording: Recording, places: Places) -> tuple[Any, Given]:
        (row,) = self._rows([recording], places)[1]
        return [recording.audio.sha256, list((row or {}).items())], Given(row)

    def public(self) -> dict[str, Any]:
        return {}  # the row is the whole input

    def compute(self, source: Given) -> dict[str, float]:
        return {column: math.nan if number is None else number for column, number in source.value.items()}
