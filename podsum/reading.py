"""A staged episode as the summarize role sees it: scored with its sound, and with its people."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from podsum.features import feature_rows
from podsum.models.library import Models
from podsum.people.cast import Cast
from podsum.people.finding import find_participants
from podsum.recipe import Recipe
from podsum.result import Evidence, Person
from podsum.selection import outside, quotable
from podsum.spelling import coined_spellings, people_spellings, respell
from podsum.staged import Staged
from podsum.staging import embed_title
from podsum.vectors import Mask, Vectors, unit


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """`spoken` indexes the sentences outside adverts, and `allowed` marks those fit to quote."""

    staged: Staged
    embeddings: Vectors
    scores: Vectors
    spoken: list[int]
    allowed: Mask
    cast: Cast
    spellings: dict[str, str]

    def evidence(self, indices: Iterable[int]) -> tuple[Evidence, ...]:
        found = [self.staged.sentences[index] for index in sorted(set(indices))]
        return tuple(
            Evidence(
                start=round(s.span.start, 2) if s.span else None,
                end=round(s.span.end, 2) if s.span else None,
                text=s.text,
            )
            for s in found
        )

    def theme(self, run: range | slice = slice(None)) -> Vectors:
        """What a stretch is about: the mean of its sentences, the better ones counting more."""
        weights = np.exp(self.scores - self.scores.max()) * self.allowed
        return unit(weights[run] @ self.embeddings[run])

    def introduction(self, name: str) -> list[int]:
        """The sentences that show that a participant is there, and who they are."""
        person = next(p for p in self.cast.participants if p.name == name)
        named = sorted(person.mentions, key=lambda m: m.way in ("mentioned", "addressed"))
        first = chain(
            (mention.sentence for mention in named),
            (index for index in self.spoken if self.cast.speaker(index) == name),
            (remark.sentence for remark in self.cast.remarks[name]),
        )
        bio = self.cast.bio(name)
        return [index for index in (next(first, None), bio and bio[1]) if index is not None]

    def people(self) -> tuple[Person, ...]:
        return tuple(
            Person(
                name=person.name,
                role=person.role,
                bio=bio[0] if (bio := self.cast.bio(person.name)) else None,
                evidence=self.evidence(self.introduction(person.name)),
            )
            for person in self.cast.participants
        )

    def respelled(self, index: int) -> str:
        """A sentence with each misheard name as the metadata or the label spells it."""
        return respell(self.staged.sentences[index].text, self.spellings)


def read(staged: Staged, recipe: Recipe, models: Models) -> Reading:
    return read_all([staged], recipe, models)[0]


def read_all(episodes: Sequence[Staged], recipe: Recipe, models: Models) -> list[Reading]:
    """The sentences of all the episodes are scored in one call."""
    encoder = models.encoder(recipe.encoder)
    embedded = [
        staged.embeddings
        if staged.encoder == recipe.encoder  # the recipe may have changed between the two roles
        else encoder.embed([sentence.text for sentence in staged.sentences])
        for staged in episodes
    ]
    titles = [embed_title(staged.episode.title, encoder) for staged in episodes]
    rows = [
        feature_rows(staged.sentences, embeddings, staged.frames, title, recipe.context)
        for staged, embeddings, title in zip(episodes, embedded, titles, strict=True)
    ]
    scored = models.scorer(recipe).score_all(rows)
    return [_reading(*parts, models) for parts in zip(episodes, embedded, scored, strict=True)]


def _reading(staged: Staged, embeddings: Vectors, scores: Vectors, models: Models) -> Reading:
    sentences = staged.sentences
    spoken = np.flatnonzero(outside(staged.adverts, len(sentences))).tolist()
    tag = models.names().people_in if staged.language == "en" else None
    cast = Cast(find_participants(staged.episode, sentences, spoken, tag), sentences, spoken)
    typed = f"{staged.episode.show or ''} {staged.episode.title or ''}"
    said = " ".join(sentences[index].text for index in spoken)
    spellings = people_spellings(cast.participants) | coined_spellings(typed, said, staged.language)
    allowed = quotable(sentences, staged.adverts)
    return Reading(staged, embeddings, scores, spoken, allowed, cast, spellings)
