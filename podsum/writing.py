"""The summary: drafted by the generator and checked, or else quoted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from podsum.briefing import brief
from podsum.editing import Editor
from podsum.models.drafting import Request
from podsum.models.library import Models
from podsum.quoting import quote
from podsum.reading import Reading
from podsum.recipe import Recipe
from podsum.result import Summary, SummarySentence
from podsum.spoken import count_words

HEADLINE_CHARACTERS = 90
SHORTEST_SHARE = 1 / 2  # of the least words: a short checked summary reads better than quotes
SHORT = "the summary is shorter than asked, since no more of it passed the checks"
FALLBACK = "too little of the generator's text was usable, so the summary is extractive"


@dataclass(frozen=True, slots=True)
class Written:
    summary: Summary
    kind: Literal["abstractive", "extractive"]
    rejected: int = 0
    notes: tuple[str, ...] = ()


def write_summary(
    reading: Reading, recipe: Recipe, models: Models, keywords: Sequence[str] = ()
) -> Written:
    return write_summaries([reading], [keywords], recipe, models)[0]


def write_summaries(
    readings: Sequence[Reading], keywords: Sequence[Sequence[str]], recipe: Recipe, models: Models
) -> list[Written]:
    """All first drafts come from one call of the generator, all second ones from the next."""
    if recipe.generator is None:
        return [Written(_quoted(reading, recipe), "extractive") for reading in readings]
    generator = models.generator(recipe)
    episodes = list(zip(readings, keywords, strict=True))
    editors = [Editor(reading, recipe, models, words) for reading, words in episodes]
    firsts = [
        _request(brief(reading, recipe, words, generator.fits), recipe)
        for reading, words in episodes
    ]
    asking = list(zip(editors, firsts, strict=True))
    while asking:
        drafts = generator.write([request for _, request in asking])
        for (editor, request), own in zip(asking, drafts, strict=True):
            editor.take(own, request.opening)
        asking = [
            (editor, replace(request, opening=opening))
            for editor, request in asking
            if (opening := editor.next_opening(request.min_words))
        ]
    return [
        _written(editor, reading, recipe, request.min_words)
        for editor, reading, request in zip(editors, readings, firsts, strict=True)
    ]


def _request(prompt: str, recipe: Recipe) -> Request:
    # A model that is made to say more than it was told invents the rest.
    least = min(recipe.min_words, count_words(prompt) // 3) if recipe.verify else recipe.min_words
    return Request(prompt, least, recipe.max_words)


def _written(editor: Editor, reading: Reading, recipe: Recipe, least: int) -> Written:
    words = count_words(" ".join(editor.sentences))
    if not words or words < least * (SHORTEST_SHARE if recipe.verify else 1):
        return Written(_quoted(reading, recipe), "extractive", editor.rejected, (FALLBACK,))
    lines = [(text, editor.check(text).evidence) for text in editor.sentences]
    summary = _summary(reading, lines, editor.headline())
    return Written(summary, "abstractive", editor.rejected, (SHORT,) if words < least else ())


def _quoted(reading: Reading, recipe: Recipe) -> Summary:
    return _summary(reading, quote(reading, recipe), None)


def _summary(
    reading: Reading, lines: Sequence[tuple[str, Sequence[int]]], headline: str | None
) -> Summary:
    """Each line is a sentence, and the transcript's sentences that bear it out."""
    headline = " ".join((headline or reading.staged.episode.title or "").split()) or lines[0][0]
    if len(headline) > HEADLINE_CHARACTERS:
        headline = headline[:HEADLINE_CHARACTERS].rsplit(" ", 1)[0].rstrip(",;:") + "…"
    return Summary(
        text=" ".join(text for text, _ in lines),
        headline=headline,
        sentences=tuple(
            SummarySentence(text=text, evidence=reading.evidence(indices))
            for text, indices in lines
        ),
    )
