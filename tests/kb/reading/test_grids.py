import zipfile

import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.reading import files, grids, read_grids, read_table

ROWS = [["mix", "w_b", "CO2 (%)"], ["Béton ±1", 0.45, 0.03]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "   "])
def test_encodings_and_separators(write, encoding, separator):
    rows = [["mix", "T (°C)", "kg/m³"], ["Béton ±1", "20", "400"]]
    text = "".join(separator.join(row) + "\r\n" for row in rows)
    assert read_grids(write(text, encoding=encoding))[0].rows == rows


@pytest.mark.parametrize("name", ["kΩ", "°C", "×", "混凝土"])
def test_short_utf8_is_never_taken_for_another_encoding(write, name):
    assert read_grids(write(f"mix,w_b\n{name},0.4\n"))[0].rows[1][0] == name


def test_other_encodings_are_named(write):
    path = write("mix,w_b\nБетон,0.4\n", encoding="cp1251")
    assert read_grids(path, encoding="cp1251")[0].rows[1][0] == "Бетон"
    with pytest.raises(MixlifeError, match="as nonsense"):
        read_grids(path, encoding="nonsense")


def test_a_grid_is_rectangular_and_names_its_cells(write):
    (grid,) = read_grids(write("Title\n\na; b ;c\n1,5;;\n"))
    assert grid.rows == [["Title", None, None], [None] * 3, ["a", "b", "c"], ["1,5", None, None]]
    assert grid.decimal == ","
    assert grid.place(3, 27) == "table.csv, row 4, column AB"


def save_xlsx(path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in ROWS:
        book.active.append(row)
    book.active["C2"].number_format = "0%"
    book.active["B2"].number_format = '0.00" %"'
    book.save(path)


def save_xls(path):
    xlwt = pytest.importorskip("xlwt")
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for r, row in enumerate(ROWS):
        for c, cell in enumerate(row):
            sheet.write(r, c, cell, xlwt.easyxf(num_format_str="0%" if c == 2 else "General"))
    book.save(path)


def save_ods(path, repeats=1):
    pytest.importorskip("odf")
    from odf import opendocument, table, text

    sheet = table.Table(name="Sheet")
    for row in ROWS:
        line = table.TableRow(numberrowsrepeated=repeats)
        for value, kind in zip(row, ["string", "float", "percentage"], strict=True):
            typed = {} if isinstance(value, str) else {"valuetype": kind, "value": value}
            cell = table.TableCell(**typed or {"valuetype": "string"})
            cell.addElement(text.P(text=str(value)))
            line.addElement(cell)
        sheet.addElement(line)
    book = opendocument.OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


@pytest.mark.parametrize("save", [save_xlsx, save_xls, save_ods])
def test_a_workbook_percentage_is_what_it_shows(tmp_path, save):
    save(tmp_path / "book")
    assert read_grids(tmp_path / "book")[0].rows == [ROWS[0], ["Béton ±1", 0.45, "3%"]]
    assert read_table(tmp_path / "book").rows["co2_pct"].tolist() == [3]


def test_errors_and_uncalculated_formulas_are_not_blanks(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["mix", "w_b", "slag_pct"], ["A", 0.4, "#REF!"], ["B", 0.4, "=25*2"]]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    reading = read_table(tmp_path / "book.xlsx")
    assert [problem.mix for problem in reading.problems] == ["A", "B"]


def test_merged_cells_hold_for_each_row(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["mix", "w_b", "slag_pct"], ["A", 0.4, 50], ["B", 0.5, None]]:
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").rows["slag_pct"].tolist() == [50, 50]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"%PDF-1.4 x", "not a table"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (b"\xd0\xcf\x11\xe0 cut short", "cannot be read as a workbook"),
        (b'mix,w_b\n"A,0.4\nB,0.5\n', "row 2: a quotation mark"),
    ],
)
def test_unreadable_files(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(MixlifeError, match=message):
        read_grids(tmp_path / "file")


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(MixlifeError, match="limit of 100 MB"):
        read_grids(tmp_path / "large.csv")


def test_one_wide_row_does_not_inflate_a_long_file(write):
    with pytest.raises(MixlifeError, match="past the limit"):
        read_grids(write("," * 15_000 + "\na,b" * 2_000))
    assert grids.column_letters(16_383) == "XFD"


def test_a_zip_bomb_is_refused_by_its_declared_size(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "x")
        archive.filelist[0].file_size = 4_000_000_000
    with pytest.raises(MixlifeError, match="unpacks to more than"):
        read_grids(tmp_path / "bomb.xlsx")


def test_a_zip_bomb_that_hides_its_size_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "x" * 1_000_000)
        archive.filelist[0].file_size = 10
    with pytest.raises(MixlifeError, match="damaged"):
        read_grids(tmp_path / "bomb.xlsx")


def test_a_small_workbook_of_vast_extent_is_refused(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active["A1"], book.active["XFD1048576"] = "mix", 1
    book.save(tmp_path / "vast.xlsx")
    save_ods(tmp_path / "vast.ods", repeats=90_000_000)
    for name in ("vast.xlsx", "vast.ods"):
        with pytest.raises(MixlifeError, match="past the limit"):
            read_grids(tmp_path / name)


def test_a_zip_bomb_within_the_size_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 25_000_000)
    with pytest.raises(MixlifeError, match="200 times its size"):
        read_grids(tmp_path / "bomb.xlsx")


def test_one_long_text_in_many_cells_is_refused(tmp_path):
    parts = {
        "workbook.xml": '<w xmlns:r="r"><sheets><sheet name="S" r:id="1"/></sheets></w>',
        "_rels/workbook.xml.rels": '<r><link Id="1" Target="sheet.xml"/></r>',
        "sharedStrings.xml": f"<sst><si><t>{'x' * 1_000_000}</t></si></sst>",
        "sheet.xml": '<c r="A1" t="s"><v>0</v></c>' * 1000,
    }
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as archive:
        for name, text in parts.items():
            archive.writestr(f"xl/{name}", text)
    with pytest.raises(MixlifeError, match="limit of 300 MB"):
        read_grids(tmp_path / "book.xlsx")
