"""What a table's cells mean. Each function raises ValueError with the reason."""

import re

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "–", "—", "?", "."}
RANGES = {"age": (0, 120), "mmse": (0, 30)}
SEXES = {"f": "f", "female": "f", "woman": "f", "m": "m", "male": "m", "man": "m"}
OTHER_SEXES = {"other", "nonbinary", "non-binary", "diverse", "x"}
SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
# The names and CHAT codes of the languages that the known corpora have. Others go by their code.
LANGUAGES = {
    name: code
    for code, names in {
        "en": "english eng",
        "el": "greek ell",
        "zh": "mandarin chinese zho cmn",
        "de": "german deu",
        "es": "spanish spa",
        "fr": "french fra",
    }.items()
    for name in names.split()
}
MIXED_LANGUAGES = "mixed"
LONGEST_ID_BYTES = 200


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def number(cell: str, column: str) -> float | None:
    if is_missing(cell):
        return None
    if column not in RANGES and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell):
        raise ValueError(f'{column} "{cell}" may have a decimal comma or a thousands comma; use a point or none')
    if not re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", cell):
        raise ValueError(f'{column} "{cell}" is not a number')
    value = float(cell.replace(",", "."))
    low, high = RANGES.get(column, (value, value))
    if not low <= value <= high:
        raise ValueError(f"{column} {cell} is not between {low} and {high}; leave the cell empty if it is unknown")
    return value


def sex(cell: str) -> str | None:
    if is_missing(cell) or cell.casefold() in OTHER_SEXES:
        return None
    if cell.casefold() not in SEXES:
        reason = "corpora number the sexes both ways, so write f or m" if cell[0].isdigit() else "write f or m"
        raise ValueError(f'sex "{cell}" is not understood; {reason}')
    return SEXES[cell.casefold()]


def split(cell: str) -> str:
    if cell.casefold() not in SPLITS:
        raise ValueError(f'split "{cell}" is not train or test')
    return SPLITS[cell.casefold()]


def language(cell: str) -> str:
    word = re.split("[-_]", cell.casefold())[0]
    code = LANGUAGES.get(word, word)
    if code != MIXED_LANGUAGES and not re.fullmatch("[a-z]{2,3}", code):
        raise ValueError(f'language "{cell}" is not a code such as en, de or zh, or "{MIXED_LANGUAGES}"')
    return code


def recording_id(cell: str) -> str:
    """An id names a feature file, so it must stay inside that file's folder."""
    if not cell:
        raise ValueError("the id is empty")
    if cell.startswith(".") or re.search(r"[/\\\x00-\x1f]", cell) or len(cell.encode()) > LONGEST_ID_BYTES:
        raise ValueError(
            f"id {cell[:60]!r} cannot name a file: use no slash, no leading dot and at most {LONGEST_ID_BYTES} bytes"
        )
    return cell
