"""Excel workbooks (.xlsx). Each sheet becomes a CSV file, so that both are read by the same rules."""

import csv
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from crawl_pipeline.errors import UnreadableError

MAX_WORKBOOK_BYTES = 512 * 2**20
MAX_SHEET_CELLS = 10_000_000
_BLOCK_BYTES = 2**22
# The column and row of a cell that is not empty.
_CELL = re.compile(rb"""[<:]c\s(?:[^<>]*?\s)?r=["']([A-Z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")


def is_workbook(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except BadZipFile, NotImplementedError, ValueError:
        return False


def sheets_as_csv(path: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    """The name of each visible sheet that is not empty, and the file in `folder` that it was written to."""
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for index, sheet in enumerate(workbook.sheets_metadata):
                is_shown = sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
                if is_shown and _write_sheet(workbook, index, target := folder / f"{index}.csv"):
                    yield sheet.name, target
    except CalamineError, BadZipFile, zlib.error, EOFError:
        raise UnreadableError("the workbook is cut short or damaged. Copy or export it again.") from None


def _write_sheet(workbook: CalamineWorkbook, index: int, target: Path) -> bool:
    sheet = workbook.get_sheet_by_index(index, load_merged_cells=False)
    if not sheet.height:
        return False
    with target.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(_as_saved, row) for row in sheet.iter_rows(preserve_errors=True))
    return True


def _as_saved(cell: object) -> object:
    """Returns a cell as a CSV export would hold it. A workbook stores 2026 as a float, but shows it without `.0`."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell.value if isinstance(cell, CellError) else cell


def _check_size(path: Path) -> None:
    """Calamine holds a sheet as a full rectangle, so one stray cell in a far corner could take all memory."""
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise UnreadableError(f"the workbook unpacks to over {MAX_WORKBOOK_BYTES >> 20} MB. Export it as CSV.")
        for member in archive.infolist():
            with archive.open(member) as content:
                _check_area(content)


def _check_area(content: IO[bytes]) -> None:
    width = height = 0
    tail = b""
    while block := content.read(_BLOCK_BYTES):
        if cells := _CELL.findall(tail + block):
            columns, rows = map(set, zip(*cells, strict=True))
            width, height = max(width, *map(_column_number, columns)), max(height, *map(int, rows))
        if width * height > MAX_SHEET_CELLS:
            raise UnreadableError(
                f"a sheet spans over {MAX_SHEET_CELLS:,} cells, from A1 to its last row and column. Export it as CSV."
            )
        tail = block[-256:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
