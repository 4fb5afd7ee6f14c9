"""Cells that hold no real value, and workbooks as people keep them."""

import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogspeech.corpus import values
from cogspeech.errors import UserError
from tests.sounds import make_corpus, read, speech, write_manifest


@pytest.fixture
def rows(tmp_path):
    rows = make_corpus(tmp_path, train=6, test=2, sound=lambda index: speech(index + 1, 2))
    return [row | {"speaker": index + 1, "fluency": 8 + index} for index, row in enumerate(rows)]


def workbook(folder, rows):
    (folder / "manifest.csv").unlink(missing_ok=True)
    book = openpyxl.Workbook()
    for row in [rows[0].keys(), *(row.values() for row in rows)]:
        book.active.append(list(row))
    book.save(folder / "manifest.xlsx")
    return book


def rewrite_sheet(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b"<v></v>", b"<v />").replace(b"<v/>", b"<v />")
    assert old in parts[sheet]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (parts | {sheet: parts[sheet].replace(old, new)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("speaker", "#REF!", "spreadsheet's error"),
        ("label", "#VALUE!", "spreadsheet's error"),
        ("transcript", "#BEZUG!", "spreadsheet's error"),
        ("speaker", "=VLOOKUP(A2,B:C,2)", "formula"),
        ("speaker", "1.23457E+11", "turned into a number"),
        ("id", "1,23457E+11", "turned into a number"),
        ("speaker", "1.0", "are speakers 1 and 1.0 one person"),
        ("speaker", "-999", "missing value"),
        ("age", 0, "missing value"),
        *(("fluency", code, "missing value") for code in (-999, "-999.0", -9, -1, 99, 888, 9999)),
        *(
            ("transcript", name, r"must be the words, or name a \.txt")
            for name in ("a.json", "my notes 1.odt", "a.dat", "text/a")
        ),
    ],
)
def test_a_cell_without_a_real_value_is_refused(tmp_path, rows, column, cell, message):
    write_manifest(tmp_path, [*rows[:-1], rows[-1] | {column: cell}])
    with pytest.raises(UserError, match=message):
        read(tmp_path, target="fluency")


@pytest.mark.parametrize("numbers", [[55, 70, 99], [-3, -1, 0, 2], [-9, -2, 4, 12], [0, 9, 25], [310, 999, 1500]])
def test_real_values_are_not_taken_for_codes(numbers):
    assert values.missing_codes(numbers, "score") == set()


@given(st.integers(0, 999), st.integers(0, 999), st.sampled_from(["{}", "{:04}", "{}.0", "{},00"]))
def test_two_spellings_are_alike_exactly_when_their_numbers_are(one, other, spelling):
    assert (values.likeness(str(one)) == values.likeness(spelling.format(other))) == (one == other)
    assert values.likeness(f"p{one}") == values.likeness("p-" + spelling.format(one))


@pytest.mark.parametrize("column", ["speaker", "split", "label", "language"])
@pytest.mark.parametrize("cell", ["", "NA"])
def test_an_empty_column_is_not_taken_for_absent(tmp_path, rows, column, cell):
    write_manifest(tmp_path, [row | {column: cell} for row in rows])
    with pytest.raises(UserError, match=rf'manifest\.csv: the column "{column}" is empty'):
        read(tmp_path)


def test_an_empty_column_that_decides_no_split_is_told(tmp_path, rows):
    write_manifest(tmp_path, [row | {"age": ""} for row in rows])
    assert "These columns are there, but empty: age." in read(tmp_path).notes


@pytest.mark.parametrize("saved", [b"<v />", b"<v>0</v>"], ids=["nothing", "a stand-in"])
@pytest.mark.parametrize("column", ["split", "mmse"])
def test_a_formula_with_nothing_saved_is_refused(tmp_path, rows, column, saved):
    workbook(tmp_path, [row | {column: "=Z1"} for row in rows])
    rewrite_sheet(tmp_path / "manifest.xlsx", b"<v />", saved)
    with pytest.raises(UserError, match=f"row 2: {column} is a formula with no saved value"):
        read(tmp_path)


@pytest.mark.parametrize(("saved", "mmse"), [(b"><f>Z1</f><v>27</v>", 27), (b' t="str"><f>Z1</f><v></v>', None)])
def test_a_formulas_saved_result_is_read(tmp_path, rows, saved, mmse):
    workbook(tmp_path, [rows[0] | {"mmse": "=Z1"}, *rows[1:]])
    rewrite_sheet(tmp_path / "manifest.xlsx", b"><f>Z1</f><v />", saved)
    assert read(tmp_path).recordings[0].mmse == mmse


def test_a_codebook_and_a_stray_format_change_nothing_but_a_second_list_is_refused(tmp_path, rows):
    write_manifest(tmp_path, rows)
    expected, book = read(tmp_path), workbook(tmp_path, rows)
    book.active["Z1048576"].number_format = "0.0"
    down, across = book.create_sheet("Codebook", 0), book.create_sheet("Help")
    for name in rows[0]:
        down.append([name, f"The {name} of the recording"])
    across.append(list(rows[0]))
    across.append([f"The {name} of the recording" for name in rows[0]])
    book.save(tmp_path / "manifest.xlsx")
    assert read(tmp_path) == expected
    across.delete_rows(2)
    across.append(list(rows[0].values()))
    book.save(tmp_path / "manifest.xlsx")
    with pytest.raises(UserError, match="2 sheets list recordings"):
        read(tmp_path)
