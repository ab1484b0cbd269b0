"""The second half of the job, and both halves in one call."""

import gc
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch

from podsum.audio.cores import spread
from podsum.episode import Episode
from podsum.errors import BadEpisode, NothingToSummarize
from podsum.fetching import redact
from podsum.limits import DEFAULT_LIMITS, Limits
from podsum.listening import PASSAGE_MODEL, draft_model
from podsum.models.library import Models
from podsum.reading import Reading, read_all
from podsum.recipe import MODEL_FIELDS, Recipe
from podsum.result import Chapter, Clip, Provenance, Result
from podsum.spoken import Transcript
from podsum.staged import Staged
from podsum.staging import open_audio, span_of, stage
from podsum.stopwatch import Stopwatch
from podsum.topics import keywords_and_chapters
from podsum.trailer import make_trailer
from podsum.writing import Written, write_summaries

T = TypeVar("T")
log = logging.getLogger(__name__)

# Staging has applied its limits to the audio, and they may be wider than the defaults.
_ALREADY_ADMITTED = Limits(audio_seconds=1e9, audio_bytes=2**63)


@dataclass(frozen=True, slots=True, eq=False)
class _Text:
    """All of a result that comes from the models."""

    reading: Reading
    keywords: tuple[str, ...]
    chapters: tuple[Chapter, ...]
    written: Written
    timings: dict[str, float]


def summarize(staged: Staged, recipe: Recipe, models: Models, folder: Path) -> Result:
    """Write the summary, and leave the trailer and its captions in `folder`."""
    return summarize_all([staged], recipe, models, [folder])[0]


def summarize_all(
    episodes: Sequence[Staged], recipe: Recipe, models: Models, folders: Sequence[Path]
) -> list[Result]:
    """As `summarize`, with one scoring and one generation call for each kind of language.

    One episode's error ends the whole call. To learn whose it is, run each alone.
    """
    alike: dict[Recipe, list[Staged]] = defaultdict(list)
    for staged in episodes:
        alike[recipe.for_language(staged.language)].append(staged)
    texts = {
        text.reading.staged: text
        for fitted, batch in alike.items()
        for text in _texts(batch, fitted, models)
    }
    jobs = zip(episodes, folders, strict=True)
    return spread(lambda job: _result(texts[job[0]], recipe, models, job[1]), jobs)


def _texts(batch: Sequence[Staged], recipe: Recipe, models: Models) -> list[_Text]:
    watch = Stopwatch(models)
    readings = _in_halves(lambda part: read_all(batch[part], recipe, models), 0, len(batch))
    watch.lap("people")
    topics = [keywords_and_chapters(one, models.encoder(recipe.encoder)) for one in readings]
    keywords = [words for words, _ in topics]
    watch.lap("topics")
    summaries = _in_halves(
        lambda part: write_summaries(readings[part], keywords[part], recipe, models), 0, len(batch)
    )
    watch.lap("write")

    def timings(earlier: dict[str, float]) -> dict[str, float]:
        """Each episode bears an equal share of the batch's time."""
        return {name: seconds for name, seconds in earlier.items() if name != "total"} | {
            name: round(earlier.get(name, 0) + seconds / len(batch), 3)
            for name, seconds in watch.timings.items()
        }

    return [
        _Text(reading, *topic, written, timings(reading.staged.timings))
        for reading, topic, written in zip(readings, topics, summaries, strict=True)
    ]


def _in_halves(work: Callable[[slice], list[T]], start: int, stop: int) -> list[T]:
    """Work on a stretch of a batch, and where memory runs out, on each half of it."""
    try:
        return work(slice(start, stop))
    except (torch.OutOfMemoryError, MemoryError):
        if stop - start == 1:
            raise
    gc.collect()  # only here, past the handler, has the traceback let go of the tensors
    log.warning("%s episodes ran out of memory together; lower PODSUM_BATCH_TOKENS", stop - start)
    middle = (start + stop) // 2
    return _in_halves(work, start, middle) + _in_halves(work, middle, stop)


def _result(text: _Text, asked: Recipe, models: Models, folder: Path) -> Result:
    reading, staged, written = text.reading, text.reading.staged, text.written
    watch = Stopwatch(models, text.timings)
    recipe = asked.for_language(staged.language)
    notes = list(staged.notes)
    if asked.generator and not recipe.generator:
        notes.append("the local generator writes only English, so the summary is extractive")

    cut = None
    if recording := open_audio(staged.episode, _ALREADY_ADMITTED):
        folder.mkdir(parents=True, exist_ok=True)
        cut = make_trailer(
            recording,
            staged.sentences,
            reading.scores,
            staged.passages,
            staged.frames,
            recipe.trailer,
            folder,
            staged.language,
        )
        if cut is None:
            notes.append("no passage could be cut from the audio, so there is no trailer")
        watch.lap("trailer")

    adverts = filter(None, (span_of(run, staged.sentences) for run in staged.adverts))
    return Result(
        id=staged.episode.id,
        revision=staged.episode.revision,
        status="ready",
        summary=written.summary,
        people=reading.people(),
        keywords=text.keywords,
        chapters=text.chapters,
        ads=tuple(Clip(start=round(s.start, 2), end=round(s.end, 2)) for s in adverts),
        trailer=cut[0] if cut else None,
        soundbite=cut[1] if cut else None,
        provenance=Provenance(
            recipe=recipe.name,
            models=_model_names(staged, recipe),
            transcript=staged.origin,
            frames=staged.frame_source,
            device=models.device.name,
            language=staged.language,
            summary=written.kind,
            rejected_sentences=written.rejected,
            notes=(*notes, *written.notes),
        ),
        timings=watch.timings,
    )


def run(
    episode: Episode,
    recipe: Recipe,
    models: Models,
    folder: Path,
    limits: Limits = DEFAULT_LIMITS,
    transcript: Transcript | None = None,
) -> Result:
    """Both halves, for local files. A bad or empty episode is a result, not an error."""
    try:
        return summarize(stage(episode, recipe, models, limits, transcript), recipe, models, folder)
    except (BadEpisode, NothingToSummarize) as error:
        return refusal(episode, error)


def refusal(episode: Episode, error: Exception) -> Result:
    return Result(
        id=episode.id,
        revision=episode.revision,
        status="skipped" if isinstance(error, NothingToSummarize) else "failed",
        reason=str(error),
    )


def _model_names(staged: Staged, recipe: Recipe) -> dict[str, str]:
    """Subscribers read these, so a folder goes by its last name and a URL without its secrets."""
    names = {
        field: Path(name).name if Path(name).is_absolute() else redact(name)
        for field in MODEL_FIELDS
        if (name := getattr(recipe, field))
    }
    if staged.origin == "asr":
        names |= {"speech": draft_model(staged.language), "passage_speech": PASSAGE_MODEL}
    return names
