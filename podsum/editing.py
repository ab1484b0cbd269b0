"""From the generator's drafts to sentences that the episode bears out."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

from podsum.claims import (
    FRAMING,
    as_equals,
    listed,
    topics_of,
    without_descriptors,
    without_idle_words,
)
from podsum.first_words import barer_opening, main_people, opening_words
from podsum.grounding import Verifier, people_named
from podsum.models.drafting import HEADLINE_MARK
from podsum.models.library import Models
from podsum.openings import is_finished
from podsum.reading import Reading
from podsum.recipe import Recipe
from podsum.spoken import count_words
from podsum.transcripts.sentences import split_text

REPEATED_SHARE = 0.65
MOST_TRIES = 4
GOING_ON = ("The episode covers", "Other topics include")  # without and with a list before
LEAST_DWELLING = {0: 0.41, 1: 0.41, 2: 0.43, 3: 0.5}  # for one topic more, by those chosen
LEAST_DWELLING_ON_SUBJECT = 0.37

_LEANS_BACK = re.compile(r"(?:He|She|His|Her)\b")
_LISTS = re.compile(r"^(?:They|The \w+|It|S?[Hh]e|Other topics) (?:also )?(?:cover|includ|discuss)")
_SUBJECT = re.compile(r" (?:about|discuss) ([^,]+)\.$")


@dataclass(frozen=True, slots=True)
class Draft:
    sentences: tuple[str, ...]
    headline: str


def parse_draft(written: str, language: str) -> Draft:
    """A sentence that was cut off is left out."""
    text, _, headline = " ".join(written.replace("*", "").split()).partition(HEADLINE_MARK)
    headline = re.sub(r"(?<![A-Z])\.$", "", headline.strip(' "“”'))
    return Draft(tuple(filter(is_finished, split_text(text, language))), headline)


class Editor:
    """Keeps the best summary that one episode's drafts allow so far, as `sentences`."""

    def __init__(
        self, reading: Reading, recipe: Recipe, models: Models, keywords: Sequence[str]
    ) -> None:
        self._keywords = keywords
        self._reading, self._recipe, self._models = reading, recipe, models
        self._verifier = Verifier(reading, models.encoder(recipe.encoder))
        self._mends = recipe.verify and reading.staged.language == "en"
        self._drafts: list[Draft] = []
        self._openings: list[str] = []
        self.check = cache(self._verifier.check)
        self._dwelling = cache(self._verifier.dwelling)
        self.sentences: list[str] = []
        self.rejected = 0

    def take(self, written: Sequence[str], opening: str) -> None:
        """Take the drafts of one try, best first, which were asked to begin with `opening`."""
        drafts = [parse_draft(text, self._reading.staged.language) for text in written]
        if self._mends:
            texts = list(dict.fromkeys(text for draft in drafts for text in draft.sentences))
            self._verifier.meet(people_named(texts, self._models))
        if not self._drafts:
            self.rejected = sum(not self.passes(text) for text in drafts[0].sentences)
        self._drafts += drafts
        self._openings.append(opening)
        self.sentences = self._edited() if self._recipe.verify else self._unedited()

    def next_opening(self, least: int) -> str | None:
        """How another try should begin, if one is needed and may help."""
        if not self._mends:
            return None
        text, people = " ".join(self.sentences), opening_words(self._reading)
        if (not text or self._left_out(text)) and people not in self._openings:
            return people
        # With the subject's first words given, the model has no room to describe anyone.
        barer = barer_opening(people, self._keywords)
        if not text and barer not in self._openings:
            return barer
        goes_on = f"{text} {GOING_ON[any(map(topics_of, self.sentences[1:]))]}"
        has_tries = len(self._openings) < MOST_TRIES and goes_on not in self._openings
        return goes_on if text and count_words(text) < least and has_tries else None

    def passes(self, text: str) -> bool:
        return not (self._recipe.verify and self.check(text).fault)

    def headline(self) -> str | None:
        """The first that passes, and holds nothing beyond the summary and the title."""
        content = self._verifier.content
        title = self._reading.staged.episode.title or ""
        known = content(" ".join([*self.sentences, title, FRAMING]))
        headlines = (draft.headline for draft in self._drafts if count_words(draft.headline) > 2)
        return next(
            (text for text in headlines if content(text) <= known and self.passes(text)), None
        )

    def _unedited(self) -> list[str]:
        return max((self._fitted(draft.sentences) for draft in self._drafts), key=self._is_enough)

    def _edited(self) -> list[str]:
        """The best opening, the rest of its draft, and as much of the others as is needed."""
        openers = [(text, draft) for draft in self._drafts for text in self._openers(draft)]
        if not openers and self._mends:
            return []
        opener, own = min(
            openers, key=lambda pair: self._left_out(pair[0]), default=("", self._drafts[0])
        )
        kept = [opener] if opener else []
        lists: list[tuple[str, list[str]]] = []
        for draft in sorted(self._drafts, key=lambda draft: draft is not own):
            for previous, text in pairwise(draft.sentences):
                # After a dropped sentence, "she" would point at someone else.
                if _LEANS_BACK.match(text) and not self.passes(previous):
                    continue
                if (found := topics_of(text)) and _LISTS.search(found[0]):
                    lists.append(found)
                elif draft is own or not self._is_enough(self._with_topics(kept, lists)):
                    text = self._pruned(text, kept)
                    kept += [text] if self._is_new(text, kept) and self.passes(text) else []
        return self._fitted(self._with_topics(kept, lists))

    def _openers(self, draft: Draft) -> list[str]:
        """Its first sentence if that passes, or else a form of it that claims less."""
        for text in map(without_idle_words, draft.sentences[:1]):
            plain = without_descriptors(text, list(self._reading.cast.named_in(text)))
            forms = (text, as_equals(text), plain, as_equals(plain))
            return [form for form in forms if self._has_subject(form) and self.passes(form)][:1]
        return []

    def _has_subject(self, text: str) -> bool:
        """Not names alone, nor a subject that the episode only brushes, such as a show's motto."""
        names = " ".join(name for name, _, _ in self._reading.cast.named_in(text))
        subject = _SUBJECT.search(text)
        if subject and self._dwelling(subject[1]) < LEAST_DWELLING_ON_SUBJECT:
            return False
        return bool(self._verifier.content(text) - self._verifier.content(names))

    def _with_topics(self, kept: list[str], lists: Sequence[tuple[str, list[str]]]) -> list[str]:
        """End on one list: of all the drafts' topics, those that the episode dwells on most."""
        offered = list(dict.fromkeys(topic for _, topics in lists for topic in topics))
        chosen: list[str] = []
        whole = kept
        for topic in sorted(offered, key=self._dwelling, reverse=True):
            is_minor = self._dwelling(topic) < LEAST_DWELLING.get(len(chosen), math.inf)
            if is_minor and self._is_enough(whole):
                break
            if self._adds(topic, [*kept, *chosen]):
                more = sorted([*chosen, topic], key=offered.index)
                text = f"{lists[0][0].replace(' also ', ' ')}{listed(more)}."
                if self.passes(text):
                    chosen, whole = more, [*kept, text]
        return whole

    def _pruned(self, text: str, kept: Sequence[str]) -> str:
        """What one person is said to explain keeps the items that are new, and borne out."""
        lead, topics = topics_of(text) or ("", [])
        sound: list[str] = []
        for topic in topics:
            if self._adds(topic, [*kept, *sound]):
                sound.append(topic)
        return text if sound == topics else f"{lead}{listed(sound)}." if sound else ""

    def _adds(self, topic: str, earlier: Sequence[str]) -> bool:
        return self._is_new(topic, earlier) and self._verifier.bears_out(topic)

    def _left_out(self, text: str) -> int:
        named = {name for name, _, _ in self._reading.cast.named_in(text)}
        return sum(person.name not in named for person in main_people(self._reading))

    def _is_new(self, text: str, earlier: Sequence[str]) -> bool:
        own = self._verifier.content(text)
        return len(own & self._verifier.content(" ".join(earlier))) < REPEATED_SHARE * len(own)

    def _fitted(self, texts: Sequence[str]) -> list[str]:
        totals = accumulate(map(count_words, texts))
        return [
            t for t, total in zip(texts, totals, strict=True) if total <= self._recipe.max_words
        ]

    def _is_enough(self, texts: Sequence[str]) -> bool:
        return count_words(" ".join(texts)) >= self._recipe.min_words
