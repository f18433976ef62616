"""Delimited tables, as spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from jtt.errors import JttError

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 30
Row = tuple[int, list[str]]


class Table(NamedTuple):
    """Column names, and each later row that is not empty, with its line number and a cell per column."""

    header: list[str]
    rows: Iterator[Row]
    delimiter: str


def column_name(cell: str) -> str:
    """`Begin Time (ms)` becomes `begin_time_ms`."""
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))


def find_table(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first row that `is_header` accepts, with whichever delimiter gives such a row."""
    for delimiter in sorted(DELIMITERS, key=text[:2000].count, reverse=True):
        rows = split_rows(path, text, delimiter)
        try:
            for _, cells in itertools.islice(rows, HEADER_WITHIN_ROWS):
                if is_header(header := [column_name(cell) for cell in cells]):
                    return Table(header, _under(path, header, rows), delimiter)
        except JttError:
            continue
    return None


def split_rows(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    """Every row that is not empty, with its line number."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise JttError(f"{path}, line {reader.line_num}: {error}.") from None


def _under(path: Path, header: list[str], rows: Iterator[Row]) -> Iterator[Row]:
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise JttError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} columns. "
                "Put quotes around a cell that holds the delimiter."
            )
        # Tables that were joined end to end repeat their header.
        if column_name(cells[0]) != header[0] or [column_name(cell) for cell in cells] != header:
            yield line, cells + [""] * (len(header) - len(cells))
