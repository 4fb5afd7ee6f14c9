import math

import openpyxl
import pytest

from cogspeech.errors import UserError
from cogspeech.features.extractor import Places
from cogspeech.features.table import Table
from tests.planted import recording

RECORDINGS = [recording(0, 0, "ann"), recording(1, 1, "bo"), recording(2, 0, "ann")]
CLEAN = "id,Jitter (%),F0\nr000,0.5,210\nr001,1.25,\nr002,2,190\n"
EXPECTED = [{"Jitter (%)": 0.5, "F0": 210}, {"Jitter (%)": 1.25, "F0": None}, {"Jitter (%)": 2, "F0": 190}]


def numbers(folder, text, name="t.csv", **settings):
    if text is not None:
        (folder / name).write_text(text)
    table, places = Table(path=name, **settings), Places(folder, folder)
    table.check("fluency", places)
    assert not table.faults(RECORDINGS, places)
    rows = (table.compute(table.source(one, places)[1]) for one in RECORDINGS)
    return [{column: None if math.isnan(value) else value for column, value in row.items()} for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Praat, spring\n\n" + CLEAN.replace(",", ";").replace(".", ",").replace("r0", "R0"),
        "File,Jitter (%),F0\nwav\\r002.wav,2,190\nr000.WAV,0.5,210\nr001.wav,1.25,--undefined--\nother.wav,1,200\n",
        ",id,speaker,Jitter (%),F0\n0,r000,a,0.5,210\n1,r001,b,1.25,NaN\n2,r002,a,2,190\n",
    ],
    ids=["clean", "a title and decimal commas", "files in another order", "pandas's row numbers"],
)
def test_a_table_as_people_save_it_gives_the_same_numbers(tmp_path, text):
    assert numbers(tmp_path, text) == EXPECTED


def test_a_workbook_by_speaker_and_a_choice_of_columns(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Participant", "dx", "years"], ["Ann", "control", 12], ["Bo", "ad", 9]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert numbers(tmp_path, None, "t.xlsx", columns=["Years"]) == [{"years": 12}, {"years": 9}, {"years": 12}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("F0", "Diagnosis"), "would give the answer away"),
        (CLEAN.replace("F0", "Fluency"), "would give the answer away"),
        (CLEAN.replace("F0", "Jitter (%)"), "two columns are called"),
        (CLEAN.replace("210", "high"), 'row 2: F0 "high" is not a number'),
        (CLEAN.replace("210", "#REF!"), "spreadsheet's error"),
        (CLEAN.replace("210", "-999"), "code for a missing value"),
        (CLEAN.replace("210", "").replace("190", ""), 'the column "F0" is empty'),
        (CLEAN + "R001,3,3\n", "row 5: .* has a row already"),
        (CLEAN.replace("id", "who"), "no header row"),
    ],
)
def test_a_table_that_would_mislead_is_refused(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        numbers(tmp_path, text)


@pytest.mark.parametrize(
    ("place", "message"), [("data/t.csv", r"own: 1 recording \(r03\): .* no row"), ("t.csv", "DVC would not see")]
)
def test_a_missing_row_or_a_place_that_dvc_does_not_watch_stops_the_run(lab, place, message):
    (lab.root / place).write_text("id,x\nr00,1\nr01,2\nr02,3\n")
    lab.with_corpus(train=4, test=0).set(
        {"features": ["own"], "systems": [], "own": {"extractor": "table", "path": place}}
    )
    with pytest.raises(SystemExit, match=message):
        lab.run(["ingest", "validate"])
