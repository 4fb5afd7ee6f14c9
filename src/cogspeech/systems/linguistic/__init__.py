"""Paper B's linguistic system and Swin-BERT: [CLS], with the characters and the acoustic rows if they are given."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from cogspeech.errors import UserError
from cogspeech.systems.head import Example
from cogspeech.systems.neural import Neural
from cogspeech.training.schedule import Schedule

MOST_CHUNKS = 32
MOST_CHARACTERS, MOST_CHARACTERS_WITH_SOUND = 3000, 1024


def _limits(slots: Sequence[str]) -> dict[str, int]:
    if not {"mel", "rows"} & set(slots):
        return {"characters": MOST_CHARACTERS} if "chars" in slots else {}
    return {"chunks": MOST_CHUNKS} | ({"characters": MOST_CHARACTERS_WITH_SOUND} if "chars" in slots else {})


class Linguistic(Neural):
    slots: ClassVar = ("text", "chars", "mel", "demographics", "rows")
    untunable: ClassVar = ("recipe", "chars", "demographics")
    paper_schedule: ClassVar = Schedule(lr=2e-5, epochs=12, betas=(0.95, 0.999))

    chars: bool = False  # adds that input
    demographics: bool = True  # false takes that input away

    def arrange(self, inputs: list[str], has_demographics: bool) -> tuple[list[str], str | None]:
        inputs = [*inputs, "chars"] if self.chars and "chars" not in inputs else inputs
        inputs = [name for name in inputs if name != "demographics" or (self.demographics and has_demographics)]
        if not (self.fine_tunes and "mel" in inputs):
            return inputs, None
        base = "acoustic_demographics" if "demographics" in inputs else "acoustic"
        return [*(name for name in inputs if name not in ("mel", "demographics")), "rows"], base

    def check(self, slots: Sequence[str], classes: int) -> None:
        if "text" not in slots:
            raise UserError("the linguistic head needs text among its inputs")
        if "demographics" in slots and "mel" not in slots:
            raise UserError("the linguistic head uses demographics only beside mel")
        if "mel" in slots and self.fine_tunes:
            raise UserError("under the paper recipe, the linguistic head takes only the feature that is called mel")

    def limits(self, slots: Sequence[str]) -> list[str]:
        return [f"{most} {unit}" for unit, most in _limits(slots).items()]

    def trim(self, example: Example, chunks: int) -> None:
        values, limits = example.values, _limits(list(example.values))
        lengths = {"characters": len(values.get("chars", ())), "chunks": chunks}
        example.cut |= {f"{most} {unit}" for unit, most in limits.items() if lengths[unit] > most}
        if "chars" in values:
            values["chars"] = values["chars"][: limits["characters"]]
        if values["text"].ndim == 2:  # a frozen encoder's output, of which only [CLS] is used
            values["text"] = values["text"][:1].copy()

    def layers(self, sizes: Mapping[str, int], outputs: int) -> Any:
        from cogspeech.systems.linguistic.network import LinguisticLayers

        return LinguisticLayers(sizes, outputs, not self.fine_tunes)
