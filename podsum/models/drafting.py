"""What every generator is asked, and answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from podsum.spoken import count_words

HEADLINE_MARK = " Headline: "


@dataclass(frozen=True, slots=True)
class Request:
    """For a description of `prompt` that begins with `opening`."""

    prompt: str
    min_words: int
    max_words: int
    opening: str = ""

    @property
    def max_tokens(self) -> int:
        return 2 * self.max_words + 32


class Generator(Protocol):
    keeps_wording: bool  # was taught to stay close to its input's words

    def fits(self, prompt: str) -> bool:
        """Whether the model would read all of it."""

    def write(self, requests: Sequence[Request]) -> list[list[str]]:
        """Each request's drafts, best first. `HEADLINE_MARK` may add a headline to a draft."""


def description_words(draft: str) -> int:
    return count_words(draft.partition(HEADLINE_MARK.rstrip())[0])
