"""The summary: drafted by the generator and checked, or else quoted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from podsum.briefing import brief
from podsum.claims import listed
from podsum.editing import Draft, Editor, opening_words, parse_draft
from podsum.models.library import Models
from podsum.quoting import quote
from podsum.reading import Reading
from podsum.recipe import Recipe
from podsum.result import Summary, SummarySentence
from podsum.spoken import count_words

HEADLINE_CHARACTERS = 90
FALLBACK = "too little of the generator's text was usable, so the summary is extractive"


@dataclass(frozen=True, slots=True)
class Written:
    summary: Summary
    kind: Literal["abstractive", "extractive"]
    rejected: int = 0
    notes: tuple[str, ...] = ()


def write_summaries(
    readings: Sequence[Reading], keywords: Sequence[Sequence[str]], recipe: Recipe, models: Models
) -> list[Written]:
    pairs = zip(readings, keywords, strict=True)
    return [write_summary(reading, recipe, models, words) for reading, words in pairs]


def write_summary(
    reading: Reading, recipe: Recipe, models: Models, keywords: Sequence[str] = ()
) -> Written:
    """`keywords` may fill up a summary that the checks have left just too short."""
    if recipe.generator is None:
        return Written(_summary(reading, quote(reading, recipe), None), "extractive")
    generator = models.generator(recipe)
    prompt = brief(reading, recipe, keywords, generator.fits)
    # A model that is made to say more than it was told invents the rest.
    least = min(recipe.min_words, count_words(prompt) // 3) if recipe.verify else recipe.min_words

    def drafts_from(opening: str) -> list[Draft]:
        written = generator.write(prompt, least, recipe.max_words, opening)
        return [parse_draft(text, reading.staged.language) for text in written]

    drafts = drafts_from("")
    editor = Editor(drafts, reading, recipe, models)
    rejected = sum(not editor.passes(text) for text in drafts[0].sentences)
    mends = recipe.verify and reading.staged.language == "en"
    if mends and (editor.opener() is None or editor.left_out(" ".join(editor.sentences()))):
        drafts = drafts_from(opening_words(reading)) + drafts
        editor = Editor(drafts, reading, recipe, models)
    texts = editor.sentences()
    if mends and texts and count_words(" ".join(texts)) < least:
        drafts += drafts_from(" ".join([*texts, "Other topics include"]))
        editor = Editor(drafts, reading, recipe, models)
        texts = editor.sentences()
    unsaid = [word for word in keywords if word.lower() not in " ".join(texts).lower()]
    unsaid = sorted(unsaid, key=lambda word: " " not in word and word.islower())[:3]
    if mends and unsaid and least / 2 <= count_words(" ".join(texts)) < least:
        texts += filter(editor.passes, [f"The episode also touches on {listed(unsaid)}."])

    if not least <= count_words(" ".join(texts)) <= recipe.max_words or (
        mends and not editor.opener()
    ):
        summary = _summary(reading, quote(reading, recipe), None)
        return Written(summary, "extractive", rejected, (FALLBACK,))
    lines = [(text, editor.check(text).evidence) for text in texts]
    return Written(
        _summary(reading, lines, editor.headline(" ".join(texts))), "abstractive", rejected
    )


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
