import csv
import io
import unicodedata

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogspeech.corpus import values
from cogspeech.corpus.ingest import corpus_csv
from cogspeech.corpus.tables import read_table
from cogspeech.errors import UserError
from tests.sounds import read, voice, write_audio

CLEAN = """id,path,speaker,label,age,sex,mmse
007,audio/Zoë one.wav,01,control,68.5,f,
008,audio/b.wav,01,control,69,f,29
010,audio/c.wav,02,ad,80,m,17
"""
EXPECTED = """id,path,speaker,label,split,age,sex,mmse,duration_s,transcript_words
007,audio/Zoë one.wav,01,control,train,68.5,f,,1.5,
008,audio/b.wav,01,control,train,69,f,29,1.5,
010,audio/c.wav,02,ad,train,80,m,17,1.5,
"""
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("68.5", "68,5"),
    "a quoted decimal comma": CLEAN.replace("68.5", '"68,5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "a BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "padding and capitals": " ID , Path,SPEAKER ,Label,Age,Sex,MMSE \n" + BODY.replace(",", " , ").replace("ad", "AD"),
    "synonyms": "Recording ID,File,participant_id,Dx,Age (years),Gender,MMSE score\n" + BODY,
    "words for sex, and NA": CLEAN.replace(",f,\n", ",Female,NA\n").replace(",m,", ",M,"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,,,\n\n"),
    "a title": "Memory clinic, spring; all files\nFile\n\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "Windows paths": CLEAN.replace("audio/", ".\\Audio\\"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "another order": "\n".join([HEADER, *reversed(BODY.splitlines())]),
    "empty columns": CLEAN.replace("\n", ",,\n"),
}


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(["Zoë one", "b", "c"]):
        write_audio(tmp_path / "audio" / f"{name}.wav", voice(seed))
    return tmp_path


def table(folder, text, name="manifest.csv", **params):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return corpus_csv(read(folder, **params))


@pytest.mark.parametrize("way", SAVED)
def test_a_manifest_as_people_save_it_gives_the_clean_table(folder, way):
    assert table(folder, SAVED[way]) == EXPECTED


def test_tsv_and_other_column_names(folder):
    text = SAVED["tabs"].replace("label", "Befund").replace("path", "Datei")
    assert table(folder, text, "Manifest.TSV", columns={"label": "befund", "path": "Datei"}) == EXPECTED


def test_a_workbook_keeps_the_zeros_that_it_shows(folder):
    book = openpyxl.Workbook()
    book.active.append(["Memory clinic"])
    for row in csv.reader(CLEAN.splitlines()):
        book.active.append([int(cell) if cell.isdecimal() else cell or None for cell in row])
    for row in book.active.iter_rows(min_row=3):
        row[0].number_format, row[2].number_format = "000", "00"
    book.save(folder / "manifest.xlsx")
    assert corpus_csv(read(folder)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",m,", ",1,"), 'row 4: sex "1" .* both ways'),
        (CLEAN.replace("control", "0").replace(",ad,", ",1,"), "Set corpus.positive .* one of: 0, 1"),
        (CLEAN.replace("control", "adult").replace(",ad,", ",child,"), "Set corpus.positive"),
        (CLEAN.replace("68.5,f,", "68,5,f,28"), "row 2: 8 cells under 7 headers"),
        (CLEAN.replace("label", "dx").replace("mmse", "group"), '"dx" and "group" could each be the label'),
        (CLEAN.replace("path", "where"), "no header row with the column path"),
        (CLEAN.replace(",80,", ",999,"), "age 999 is not between"),
        (CLEAN.replace(",02,", ",1,"), "are speakers 01 and 1 one person"),
        (CLEAN.replace(",02,", ",,"), "row 4: the speaker is empty"),
        (CLEAN.replace("01,control,69", "01,,69"), "row 3: there is no label"),
        (CLEAN.replace(",f,\n", ',f,"\n'), "quotation mark is not closed"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (HEADER, "no recordings"),
    ],
)
def test_what_is_ambiguous_is_named(folder, text, message):
    with pytest.raises(UserError, match=message):
        table(folder, text)


def test_only_a_path_is_needed(folder):
    (folder / "manifest.csv").write_text("path\naudio/b.wav\naudio/c.wav\n")
    corpus = read(folder, folds=5)
    assert [(r.id, r.speaker, r.target) for r in corpus.recordings] == [("b", "b", None), ("c", "c", None)]
    assert "each recording counts as a different person" in corpus.notes[0]


CELL = st.text(st.sampled_from("ab é,;\t|\"'=0"), max_size=6).map(str.strip)


@given(st.lists(st.tuples(CELL.filter(bool), CELL, CELL), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_cells_survive_any_separator(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("path", "label", "notes"), *rows])
    path = tmp_path_factory.getbasetemp() / "table.csv"
    path.write_text(text.getvalue(), encoding="utf-8")
    assert [tuple(row.cells.values()) for row in read_table(path, ["path"])] == rows


@given(st.text(st.sampled_from("./\\a\0 "), max_size=5))
def test_an_accepted_id_stays_in_its_folder(tmp_path_factory, id):
    folder = tmp_path_factory.getbasetemp()
    try:
        values.recording_id(id)
    except ValueError:
        return
    assert (folder / f"{id}.h5").resolve().parent == folder.resolve()
