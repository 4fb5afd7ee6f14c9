import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogspeech.corpus.transcripts import merged, read_chat, read_spans, read_transcript
from cogspeech.errors import UserError
from tests.sounds import REAL_SPEECH, needs_real_speech, read, voice, write_audio


def chat(lines, group="ProbableAD", age="77;", sex="female", mmse="19"):
    text = (
        "@UTF8\n@Begin\n@Languages:\teng\n@Participants:\tPAR Participant, INV Investigator\n"
        f"@ID:\teng|Pitt|PAR|{age}|{sex}|{group}||Participant|{mmse}||\n@ID:\teng|Pitt|INV|||||Investigator|||\n"
        f"{lines}\n@End\n"
    )
    return re.sub(r"\{(\d+_\d+)\}", "\x15\\1\x15", text)


def written(tmp_path, text, name="a.cha"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("&uh the &-um boat .", "uh the um boat"),
        ("<a red> [//] a blue boat [/] boat .", "a red a blue boat boat"),
        ("sailin(g) (..) past . [+ exc]", "sailin past"),
        ("dat [: that] [* s:r] one 0is here [% ProbableAD] .", "dat one here"),
        ("&=laughs xxx it's yyy ice+cream www +...", "it's ice cream"),
        ("no [x 2] &*INV:mhm wo:w , Mr_Smith ?", "no no wow Mr Smith"),
        ("the\n\tlong café@s:fra line .\n%mor:\tn|one .", "the long café line"),
    ],
)
def test_the_text_is_what_the_participant_said(tmp_path, said, words):
    assert read_transcript(written(tmp_path, chat(f"*INV:\ttell me .\n*PAR:\t{said}"))) == words


def test_every_time_mark_of_the_participant_counts(tmp_path):
    lines = "*INV:\tgo . {0_900}\n*PAR:\tone {1000_2000}\n\ttwo . {2500_3000}\n*PAR:\tthree . {2900_4000}"
    assert read_spans(written(tmp_path, chat(lines))) == ((1, 2), (2.5, 4))
    with pytest.raises(UserError, match="have no time marks"):
        read_spans(written(tmp_path, chat("*PAR:\tfour ."), "b.cha"))


def test_untimed_lines_and_several_participants_are_counted(tmp_path):
    write_audio(tmp_path / "a.wav", voice(0))
    text = chat("*PAR:\tone . {0_900}\n*INV:\ttwo .").replace("PAR", "AAA").replace("Investigator", "Participant")
    written(tmp_path, text)
    (tmp_path / "manifest.csv").write_text("path,transcript,speaker\na.wav,a.cha,a\n")
    corpus = read(tmp_path, participant_only=True)
    assert corpus.recordings[0].transcript == "one two"
    assert [note.rpartition(": ")[2] for note in corpus.notes] == ["1 CHAT transcript.", "1 utterance."]


def test_chat_saved_as_txt_keeps_its_header_out_of_the_text(tmp_path):
    assert read_transcript(written(tmp_path, chat("*PAR:\ta boat ."), "a.txt")) == "a boat"
    assert read_transcript(written(tmp_path, "\ufeffA boat,\r\n  sailing.\n", "b.txt")) == "A boat, sailing."


@pytest.mark.parametrize("text", ["", "just some words"])
def test_garbage_is_not_an_empty_transcript(tmp_path, text):
    with pytest.raises(UserError, match="not a CHAT file"):
        read_chat(written(tmp_path, text))


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30))))
def test_merged_spans_cover_the_same_time_once(spans):
    covered = [second for start, end in merged(spans) for second in range(start, end)]
    assert covered == sorted({second for start, end in spans for second in range(start, end)})


@needs_real_speech
def test_every_reference_chat_file_parses_to_plain_words():
    texts = [read_chat(path).text for path in (REAL_SPEECH / "chat").rglob("*.cha")]
    assert len(texts) == 62
    assert sum(len(text.split()) for text in texts) > 300
    assert not re.findall(r"[\[\]<>&@%*+=|\x00-\x1f]|\bxxx\b", " ".join(texts))
