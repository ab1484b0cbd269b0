"""A generator's text, as sentences and a headline."""

import re
from dataclasses import dataclass

from podsum.models.drafting import HEADLINE_MARK
from podsum.openings import is_finished
from podsum.transcripts.sentences import split_text


@dataclass(frozen=True, slots=True)
class Draft:
    sentences: tuple[str, ...]
    headline: str


def parse_draft(written: str, language: str) -> Draft:
    """A sentence that was cut off is left out."""
    text, _, headline = " ".join(written.replace("*", "").split()).partition(HEADLINE_MARK)
    headline = re.sub(r"(?<![A-Z])\.$", "", headline.strip(' "“”'))
    sentences: list[str] = []
    for piece in split_text(text, language):
        # The "!" of "the Yahoo! brand" ends no sentence.
        goes_on = sentences and sentences[-1].endswith(("!", "?")) and piece[0].islower()
        sentences.append(f"{sentences.pop()} {piece}" if goes_on else piece)
    return Draft(tuple(filter(is_finished, sentences)), headline)
