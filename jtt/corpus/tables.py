"""Delimited tables, as spreadsheets save them."""

import csv
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from jtt.corpus.limits import MAX_SEGMENTS
from jtt.errors import JttError

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 30
_FILLED_LINE = re.compile(r"^[ \t,;]*+[^\n].*", re.MULTILINE)
Row = tuple[int, list[str]]


class Table(NamedTuple):
    """Column names, and each later row that is not empty, with its line number and a cell per column."""

    header: list[str]
    rows: Iterator[Row]


def column_name(cell: str) -> str:
    """`Begin Time (ms)` becomes `begin_time_ms`."""
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))


def find_table(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first row that `is_header` accepts, with whichever delimiter gives such a row."""
    lines = text.split("\n")
    filled = (index for index, line in enumerate(lines) if line.strip(DELIMITERS + " "))
    for index in itertools.islice(filled, HEADER_WITHIN_ROWS):
        line = lines[index][: csv.field_size_limit()]
        delimiter = max(DELIMITERS, key=line.count)
        header = [column_name(cell) for cell in next(_reader([line], delimiter))]
        if is_header(header):
            return Table(header, _rows(path, header, lines, index + 1, delimiter))
    return None


def first_row(text: str) -> tuple[str, list[str]]:
    """The delimiter and the cells of the first line that has any."""
    match = _FILLED_LINE.search(text)
    line = match[0] if match else ""
    delimiter = "\t" if "\t" in line else ";" if line.count(";") >= 3 else ","
    return delimiter, _cells(line, delimiter)


def plain_rows(text: str, delimiter: str) -> list[Row]:
    """The rows of a table without a header. Each is one line, so that a stray quote swallows no others."""
    rows = ((line, _cells(row, delimiter)) for line, row in enumerate(text.split("\n"), 1))
    return list(itertools.islice((row for row in rows if any(row[1])), MAX_SEGMENTS + 1))


def _cells(line: str, delimiter: str) -> list[str]:
    quoted = '"' in line
    cells = next(_reader([line[: csv.field_size_limit()]], delimiter)) if quoted else line.split(delimiter)
    return [cell.strip() for cell in cells]


def _reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _rows(path: Path, header: list[str], lines: list[str], start: int, delimiter: str) -> Iterator[Row]:
    line = start + 1
    try:
        for row in _reader((f"{text}\n" for text in lines[start:]), delimiter):
            continued = "".join(row).split("\n")[1:]
            if any(text.count(delimiter) >= len(header) - 1 and re.search(r"\d", text) for text in continued):
                raise csv.Error("a quote that opens here takes in the rows below. Close or remove it")
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise csv.Error(
                    f"{len(cells)} cells under {len(header)} columns. Quote any with {delimiter!r}"
                )
            if any(cells) and not _repeats(header, cells):
                yield line, cells + [""] * (len(header) - len(cells))
            line += 1 + len(continued)
    except csv.Error as error:
        raise JttError(f"{path}, line {line}: {error}.") from None


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Tables that were joined end to end repeat their header."""
    return len(cells) == len(header) and all(map(str.__eq__, map(column_name, cells), header))
