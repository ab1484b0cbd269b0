"""The first half of the job: everything that has to listen to the audio."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from podsum.adverts import find_adverts
from podsum.alignment import align
from podsum.audio.frame_files import read_frames
from podsum.audio.frames import Frames
from podsum.audio.recording import Recording
from podsum.audio.smile import compute_frames
from podsum.episode import Episode
from podsum.errors import NothingToSummarize
from podsum.features import feature_rows
from podsum.language import detect_language, primary_language
from podsum.limits import DEFAULT_LIMITS, Limits
from podsum.listening import transcribe
from podsum.models.encoder import Encoder
from podsum.models.library import Models
from podsum.passages import shortlist
from podsum.recipe import Recipe
from podsum.selection import quotable
from podsum.spoken import Sentence, Span, Transcript
from podsum.staged import FrameSource, Staged
from podsum.stopwatch import Stopwatch
from podsum.transcripts import read_transcript
from podsum.transcripts.sentences import split_sentences
from podsum.vectors import Vectors

MIN_WORDS = 50
TOP_SENTENCE_WORDS = 400  # well over a minute at any speaking rate


def stage(
    episode: Episode,
    recipe: Recipe,
    models: Models,
    limits: Limits = DEFAULT_LIMITS,
    transcript: Transcript | None = None,
) -> Staged:
    """The episode's sources are local paths. A given `transcript` is used in place of its own."""
    watch = Stopwatch(models)
    recording = open_audio(episode, limits)
    transcript = transcript or obtain_transcript(episode, models, limits, recording)
    sentences, language = sentences_of(episode, transcript)
    recipe = recipe.for_language(language)
    watch.lap("transcript")

    texts = [sentence.text for sentence in sentences]
    embeddings = models.encoder(recipe.encoder).embed(texts)
    detector = models.adverts(recipe)
    adverts = find_adverts(sentences, detector.probabilities(texts, embeddings)) if detector else []
    if sum(s.words for s in sentences) - _words_in(adverts, sentences) < MIN_WORDS:
        raise NothingToSummarize(f"the episode has under {MIN_WORDS} words besides its adverts")
    watch.lap("embed")

    # The paper hears every sentence before it chooses; passages are chosen from the text alone.
    hear_first = recipe.trailer == "sentences"
    frames, source = frames_of(episode, recording if hear_first else None, limits=limits)
    watch.lap("frames")
    scores = score_sentences(episode, sentences, embeddings, frames, recipe, models)
    watch.lap("score")

    passages: Sequence[range] = ()
    notes: tuple[str, ...] = ()
    if recording:
        if hear_first:
            passages = _top_sentences(sentences, scores)
        else:
            passages = shortlist(sentences, scores, quotable(sentences, adverts), language)
        aligned = align(sentences, passages, recording, language, transcript.origin, models)
        sentences, passages, notes = list(aligned.sentences), aligned.passages, aligned.notes
        watch.lap("align")
        if frames is None:
            spans = [span for passage in passages if (span := span_of(passage, sentences))]
            frames, source = frames_of(episode, recording, spans)
            watch.lap("frames")

    return Staged(
        episode=episode,
        sentences=tuple(sentences),
        language=language,
        origin=transcript.origin,
        encoder=recipe.encoder,
        embeddings=embeddings,
        scores=scores,
        adverts=tuple(adverts),
        passages=tuple(passages),
        frames=frames,
        frame_source=source,
        audio_seconds=recording.seconds if recording else None,
        notes=notes,
        timings=watch.timings,
    )


def open_audio(episode: Episode, limits: Limits = DEFAULT_LIMITS) -> Recording | None:
    return Recording(Path(episode.audio), limits) if episode.audio else None


def obtain_transcript(
    episode: Episode,
    models: Models,
    limits: Limits = DEFAULT_LIMITS,
    recording: Recording | None = None,
) -> Transcript:
    """Read the episode's transcript, or transcribe its audio, which may be open already."""
    if episode.transcript:
        return read_transcript(Path(episode.transcript), limits)
    recording = recording or open_audio(episode, limits)
    assert recording is not None
    return transcribe(recording, _stated_language(episode), models)


def sentences_of(episode: Episode, transcript: Transcript) -> tuple[list[Sentence], str]:
    """The sentences and their language."""
    language = (
        _stated_language(episode)
        or transcript.language
        or detect_language([cue.text for cue in transcript.cues])
    )
    sentences = split_sentences(transcript.cues, language)
    if (words := sum(sentence.words for sentence in sentences)) < MIN_WORDS:
        raise NothingToSummarize(
            f"the episode has {words} spoken words, and {MIN_WORDS} are needed"
        )
    return sentences, language


def frames_of(
    episode: Episode,
    recording: Recording | None,
    spans: Sequence[Span] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> tuple[Frames | None, FrameSource]:
    """The supplied frames, or else those computed over `spans` (by default, all of the audio)."""
    if episode.frames:
        return read_frames(Path(episode.frames), limits), "supplied"
    if recording and spans is None:
        spans = [Span(0, recording.seconds)]
    frames = compute_frames(recording, spans) if recording and spans else None
    return frames, "computed" if frames else "none"


def score_sentences(
    episode: Episode,
    sentences: Sequence[Sentence],
    embeddings: Vectors,
    frames: Frames | None,
    recipe: Recipe,
    models: Models,
) -> Vectors:
    title = embed_title(episode.title, models.encoder(recipe.encoder))
    rows = feature_rows(sentences, embeddings, frames, title, recipe.context)
    return models.scorer(recipe).score(rows)


def embed_title(title: str | None, encoder: Encoder) -> Vectors:
    if title and title.strip():
        return np.asarray(encoder.embed([title])[0])
    return np.zeros(encoder.width, np.float32)


def span_of(run: range, sentences: Sequence[Sentence]) -> Span | None:
    spans = [span for index in run if (span := sentences[index].span)]
    return Span(min(s.start for s in spans), max(s.end for s in spans)) if spans else None


def _stated_language(episode: Episode) -> str | None:
    return primary_language(episode.language or "") or None


def _words_in(runs: Sequence[range], sentences: Sequence[Sentence]) -> int:
    return sum(sentences[index].words for run in runs for index in run)


def _top_sentences(sentences: Sequence[Sentence], scores: Vectors) -> list[range]:
    ranked: list[int] = np.argsort(-scores, kind="stable").tolist()
    before = accumulate((sentences[index].words for index in ranked), initial=0)
    return [
        range(index, index + 1)
        for index, words in zip(ranked, before, strict=False)
        if words < TOP_SENTENCE_WORDS
    ]
