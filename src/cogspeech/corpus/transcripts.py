"""Manual transcripts and speaker times, from CHAT, text and segmentation files."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cogspeech.corpus import values
from cogspeech.corpus.records import Spans
from cogspeech.corpus.tables import read_table, read_text
from cogspeech.errors import UserError

PARTICIPANT = "PAR"
END_OF_ANY_RECORDING_S = 1e6
PARTICIPANT_ROLES = ("Participant", "Target_Adult", "Target_Child", "Child")
TIME_MARK = re.compile(r"\x15[^\x15]*?(\d+)_(\d+)\x15")
# What `Utterance.audible` leaves in: events, another's interjections, long features, unclear speech.
NOT_SPEECH = re.compile(r"[&*{}].*|xxx?|yyy?|www|0.*")


@dataclass(frozen=True)
class Chat:
    text: str  # the participant's words alone
    spans: Spans
    untimed: int  # the participant's utterances that have words and no time mark
    participants: int  # more than one if the file has no PAR and gives several people that role
    header: dict[str, str]  # it holds the label, so it is never a model's input


def merged(spans: Iterable[tuple[float, float]]) -> Spans:
    result: list[tuple[float, float]] = []
    for start, end in sorted(span for span in spans if span[1] > span[0]):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return tuple(result)


def spoken_words(audible: str) -> list[str]:
    tokens = (token for token in audible.split() if not NOT_SPEECH.fullmatch(token))
    parts = (part for token in tokens for part in re.split(r"[+_]", token))
    words = (
        re.sub(r"[\x00-\x1f!-&(-,./:-@\[-`{-~°\u2010-\u2bff\u3000-\u303f]", "", p.replace("’", "'")) for p in parts
    )
    return [word for word in words if word.strip("'-")]


def parse_chat(path: Path) -> Chat:
    import pylangacq

    try:
        with warnings.catch_warnings(action="ignore"):  # about %mor tiers, which are not used
            chat = pylangacq.CHAT.from_strs([read_text(path)], strict=False)
            people, utterances = chat.headers()[0].participants, chat.utterances()
    except ValueError as error:
        raise UserError(f"{path}: not a CHAT file ({str(error).splitlines()[0]})") from None
    if not people:
        raise UserError(f"{path}: not a CHAT file (it has no @Participants line)")
    participants = (
        [person for person in people if person.code == PARTICIPANT]
        or [person for person in people if person.role in PARTICIPANT_ROLES]
        or [person for person in people if person.role != "Investigator"]
    )
    if not participants:
        raise UserError(f"{path}: it has no participant. Give them the code PAR")
    person, codes = participants[0], [person.code for person in participants]

    words: list[str] = []
    spans = []
    untimed = 0
    for utterance in (u for u in utterances if u.participant in codes):
        said = spoken_words(utterance.audible or "")
        marks = TIME_MARK.findall(
            (utterance.tiers or {})[utterance.participant or ""]
        )  # `time_marks` has only the first
        words += said
        spans += [(int(start) / 1000, int(end) / 1000) for start, end in marks]
        untimed += bool(said and not marks)
    header = {
        "age": str(person.age.years) if person.age else "",
        "sex": person.sex or "",
        "label": person.group or "",
        "mmse": person.education or "",  # where DementiaBank puts it
    }
    return Chat(" ".join(words), merged(spans), untimed, len(participants), header)


@cache
def _parsed(path: Path, changed_ns: int) -> Chat:
    return parse_chat(path)


def read_chat(path: Path) -> Chat:
    """Parsed once, though the layout, the text and the times each ask for it."""
    return _parsed(path, path.stat().st_ctime_ns if path.exists() else 0)


def read_transcript(path: Path) -> str:
    if path.suffix.lower() == ".cha":
        return read_chat(path).text
    text = read_text(path)
    if re.search(r"^(@Begin|@ID:|\*PAR:)", text, re.MULTILINE):  # its header would give the label away
        return read_chat(path).text
    return " ".join(text.split())


def read_spans(path: Path) -> Spans:
    """When the participant speaks, from a CHAT file or a table of speaker, begin and end in milliseconds."""
    if path.suffix.lower() == ".cha":
        if not read_chat(path).spans:
            raise UserError(f"{path}: the participant's lines have no time marks, which corpus.participant_only needs")
        return read_chat(path).spans
    turns: dict[bool, list[tuple[float, float]]] = {True: [], False: []}
    for row in read_table(path, ["speaker", "begin", "end"]):
        try:
            begin, end = (values.number(row.cells[column], column) for column in ("begin", "end"))
            if row.fault or begin is None or end is None:
                raise ValueError(row.fault or "begin or end is empty")
            if row.cells["speaker"].upper() not in (PARTICIPANT, "INV"):
                raise ValueError(f'speaker "{row.cells["speaker"]}" is not PAR or INV')
        except ValueError as error:
            raise UserError(f"{row.origin}: {error}") from None
        turns[row.cells["speaker"].upper() == PARTICIPANT].append((max(0, begin) / 1000, end / 1000))
    if turns[True]:
        return merged(turns[True])
    # With only the interviewer's turns, the participant has the rest.
    edges = [0.0, *(edge for span in merged(turns[False]) for edge in span), END_OF_ANY_RECORDING_S]
    return merged(zip(edges[::2], edges[1::2], strict=True))
