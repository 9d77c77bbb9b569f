"""Sheets of xlsx, xls and ods workbooks.

Calamine reads the values. It gives no number formats and allocates a sheet's whole rectangle, so
a workbook is first searched for its percentages and for the extent of its sheets.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from ..arrays import Objects
from ..messages import MixlifeError, notify
from ..spreadsheet import unguard
from .cells import to_cell
from .files import MAX_PACKING, MAX_SHEETS, MAX_UNPACKED_BYTES, check_size

_PERCENTAGE, _AS_ABOVE = "%", "^"
#: The cells of a sheet about which calamine loses something: one of those two, or their text.
Special = dict[tuple[int, int], str]

_CELL = rb'<(?:\w+:)?c\s%b[^<>]*?\br="([A-Z]+)(\d+)"'
_FILLED = re.compile(_CELL % b"" + rb"[^<>]*(?<!/)>")
_FORMULA = rb"<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</(?:\w+:)?f>)"
_UNCALCULATED = rb'(?![^<>]*\bt="str")(?=[^<>]*>%b(?:<v ?/>|<v></v>)?</(?:\w+:)?c>)' % _FORMULA
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def read_sheets(data: bytes, name: str) -> list[tuple[str, Objects]]:
    """Return the name and cells of each visible sheet."""
    try:
        special = _survey(data, name) if data.startswith(b"PK") else _survey_xls(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        merged = not (data.startswith(b"PK") and b"content.xml" in data)  # all but ods
        if len(book.sheet_names) > MAX_SHEETS:
            raise MixlifeError(f"{name} is past the limit of {MAX_SHEETS} sheets. Split it.")
        sheets = []
        for entry in book.sheets_metadata:
            if entry.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(entry.name, load_merged_cells=merged)
                cells = _cells(sheet, name, special.get(entry.name, {}), merged)
                sheets.append((entry.name, cells))
                check_size(name, 1, 1, others=sum(cells.size for _, cells in sheets))
            else:
                notify(f"{name}: the hidden sheet {entry.name} is not read.")
        return sheets
    except (MixlifeError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise MixlifeError(
            f"{name} cannot be read as a workbook ({error}). It may be damaged or have a "
            "password: open it, and save it again as xlsx or CSV."
        ) from None


def _cells(sheet: Any, name: str, special: Special, merged: bool) -> Objects:
    height, width = (edge + 1 for edge in sheet.end or (-1, -1))
    check_size(name, height, width)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    flat = ["#ERROR" if type(x) is CellError else to_cell(x) for row in rows for x in row]
    flat = [unguard(x) if type(x) is str and x[0] == "'" else x for x in flat]
    cells = np.fromiter(flat, dtype=object, count=len(flat)).reshape(height, width)
    for (row, column), kind in sorted(special.items()):
        if not (0 <= row < height and column < width):
            continue
        if kind != _PERCENTAGE:
            cells[row, column] = cells[row - 1, column] if kind == _AS_ABOVE else kind
        elif isinstance(cells[row, column], float):
            # Never three decimals, which could pass for a thousands separator.
            shown = f"{100 * cells[row, column]:.12g}"
            cells[row, column] = re.sub(r"(\.\d{3})$", r"\g<1>0", shown) + "%"
    for (top, left), (bottom, _) in (merged and sheet.merged_cell_ranges) or ():
        if top < height and left < width:
            cells[top : bottom + 1, left] = cells[top, left]
    return cells


def _survey(data: bytes, name: str) -> dict[str, Special]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        size = sum(part.file_size + 10_000 for part in parts)  # many small parts cost time too
        _check_unpacked(name, size)
        if size > MAX_PACKING * max(len(data), 100_000):
            raise MixlifeError(
                f"{name} unpacks to more than {MAX_PACKING} times its size, as no real workbook "
                "does. Save the table as CSV."
            )
        for part in parts:  # zipfile stops at the declared size, so a false one fails its checksum
            with archive.open(part) as file:
                while file.read(1 << 20):
                    pass
        if "content.xml" in archive.namelist():
            return dict(_survey_ods(archive, name))
        if "xl/workbook.xml" not in archive.namelist():
            raise MixlifeError(f"{name} is an archive, but not an xlsx or ods workbook.")
        return dict(_survey_xlsx(archive, name))


def _survey_xlsx(archive: zipfile.ZipFile, name: str) -> Iterator[tuple[str, Special]]:
    def elements(part: str, path: str) -> list[ElementTree.Element]:
        if part not in archive.namelist():
            return []
        return ElementTree.fromstring(archive.read(part)).findall(path)

    formats = {"9": "0%", "10": "0.00%"} | {
        entry.get("numFmtId", ""): entry.get("formatCode", "")
        for entry in elements("xl/styles.xml", "{*}numFmts/*")
    }
    styles = [
        b"%d" % number
        for number, style in enumerate(elements("xl/styles.xml", "{*}cellXfs/*"))
        if _is_percentage(formats.get(style.get("numFmtId", "")))
    ]
    lengths = [sum(map(len, text.itertext())) for text in elements("xl/sharedStrings.xml", "*")]
    links = {e.get("Id"): e.get("Target", "") for e in elements("xl/_rels/workbook.xml.rels", "*")}
    for sheet in elements("xl/workbook.xml", "{*}sheets/*"):
        target = next(links[value] for key, value in sheet.items() if key.endswith("}id"))
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
        letters, rows = {b"A"}, {b"1"}
        for cell in _FILLED.finditer(xml):
            letters.add(cell[1])
            rows.add(cell[2])
        row, column = _position(
            max(letters, key=lambda text: (len(text), text)), max(rows, key=int)
        )
        check_size(name, row + 1, column + 1)
        # Each use of a shared text is copied, so a few long ones could fill the memory.
        if len(xml) * max(lengths, default=0) > 20 * MAX_UNPACKED_BYTES:
            uses = re.findall(rb't="s"[^<>]*>\s*<(?:\w+:)?v>(\d+)', xml)
            _check_unpacked(name, sum(lengths[int(number)] for number in uses))
        searches = [
            (bool(styles), rb'(?=[^<>]*\bs="(?:%b)")' % b"|".join(styles), _PERCENTAGE),
            (b"f>" in xml, _UNCALCULATED, "#UNCALCULATED FORMULA"),
        ]
        special = {
            _position(*found): kind
            for needed, test, kind in searches
            if needed
            for found in re.findall(_CELL % test, xml)
        }
        yield sheet.get("name", ""), special


def _check_unpacked(name: str, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise MixlifeError(
            f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB. "
            "Split it, or save the table alone as CSV."
        )


def _position(letters: bytes, row: bytes) -> tuple[int, int]:
    return int(row) - 1, sum((c - 64) * 26**power for power, c in enumerate(letters[::-1])) - 1


def _survey_xls(data: bytes) -> dict[str, Special]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    styles = {
        xf.xf_index
        for xf in book.xf_list
        if _is_percentage(book.format_map[xf.format_key].format_str)
    }
    return {
        sheet.name: {
            (row, column): _PERCENTAGE
            for row in range(sheet.nrows)
            for column in range(sheet.row_len(row))
            if sheet.cell_xf_index(row, column) in styles
        }
        for sheet in book.sheets()
    }


def _is_percentage(number_format: str | None) -> bool:
    """Whether a format multiplies by 100; a quoted or escaped % is only text."""
    return "%" in re.sub(r'"[^"]*"|\\.', "", number_format or "")


def _survey_ods(archive: zipfile.ZipFile, name: str) -> Iterator[tuple[str, Special]]:
    special: Special = {}
    row = width = size = 0
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            rows = range(row, row := row + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
            column = 0
            for cell in element:
                start = column
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if not (len(cell) or cell.get(_VALUE_TYPE)):
                    continue
                end = row + int(cell.get(f"{_TABLE}number-rows-spanned", 1)) - 1
                check_size(name, end, width := max(width, column))
                size += len(rows) * (column - start) * sum(map(len, cell.itertext()))
                _check_unpacked(name, size)
                special |= {(below, start): _AS_ABOVE for below in range(row, end)}
                if cell.get(_VALUE_TYPE) == "percentage":
                    special |= {(r, c): _PERCENTAGE for r in rows for c in range(start, column)}
            element.clear()
        elif element.tag == f"{_TABLE}table":
            yield element.get(f"{_TABLE}name", ""), special
            special, row, width = {}, 0, 0
