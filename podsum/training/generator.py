"""Fine-tunes a generator on the very input that a recipe will give it."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from podsum.briefing import brief
from podsum.catalogue import Entry
from podsum.errors import BadEpisode, BadSetting, NothingToSummarize
from podsum.manifest import read_records
from podsum.models.checkpoint import write_card
from podsum.models.drafting import HEADLINE_MARK
from podsum.models.generator import is_seq2seq
from podsum.models.library import Models
from podsum.progress import track
from podsum.reading import read
from podsum.recipe import Recipe
from podsum.staging import obtain_transcript, stage
from podsum.topics import keywords_and_chapters
from podsum.training.chat_pupil import ChatPupil
from podsum.training.loop import Schedule, fit, split_by_show
from podsum.training.pupil import Example, Pupil
from podsum.training.seq2seq_pupil import Seq2SeqPupil

log = logging.getLogger(__name__)


def labelled(entries: Sequence[Entry], folder: Path, models: Models) -> Iterator[tuple[Entry, str]]:
    """The entries that have a label in the folder, without what the label's writer did not see."""
    labels = {
        record.get("id"): record
        for file in sorted(folder.glob("*.jsonl"))
        for _, record in read_records(file)
        if record.get("description")
    }
    for entry in track([e for e in entries if e.episode.id in labels], "Preparing episodes"):
        label = labels[entry.episode.id]
        if label.get("hide_title"):
            untitled = entry.episode.model_copy(update={"show": None, "title": None})
            entry = replace(entry, episode=untitled)
        if label.get("hide_speakers"):
            transcript = entry.transcript or obtain_transcript(entry.episode, models)
            cues = tuple(replace(cue, speaker=None) for cue in transcript.cues)
            entry = replace(entry, transcript=replace(transcript, cues=cues))
        parts = (str(label[key]) for key in ("description", "headline") if label.get(key))
        yield entry, HEADLINE_MARK.join(parts)


def train_generator(
    pairs: Iterable[tuple[Entry, str]],
    recipe: Recipe,
    base: str,
    rank: int | None,
    models: Models,
    folder: Path,
    schedule: Schedule,
    held_out_share: float,
) -> dict[str, object]:
    """Write a low-rank adapter on `base`, or without `rank` the whole model. Returns the card."""
    torch.manual_seed(schedule.seed)
    pupil: Pupil = (Seq2SeqPupil if is_seq2seq(base) else ChatPupil)(base, rank, models.device)
    examples = list(prepare(pairs, recipe, models, pupil))
    if not examples:
        raise BadSetting("no episode of the catalogue has both usable speech and a description")
    train, held_out = split_by_show(examples, lambda e: e.show, held_out_share, schedule.seed)

    @torch.no_grad()
    def held_out_loss() -> float | None:
        losses = [pupil.loss([example]).item() for example in held_out]
        return round(sum(losses) / len(losses), 4) if losses else None

    def loss_of(indices: list[int]) -> torch.Tensor:
        return pupil.loss([train[index] for index in indices])

    before = held_out_loss()
    run = repr((base, rank, train))
    fit(pupil.model, len(train), loss_of, schedule, models.device, folder, run)
    card: dict[str, object] = {
        "base": pupil.save(folder),
        "encoder": recipe.encoder,
        "reads": recipe.generator_reads,
        "episodes": len(train),
        "epochs": schedule.epochs,
        "held_out_episodes": len(held_out),
        "held_out_loss": {"before": before, "after": held_out_loss()},
    }
    write_card(folder, "generator", card)
    return card


def prepare(
    pairs: Iterable[tuple[Entry, str]], recipe: Recipe, models: Models, pupil: Pupil
) -> Iterator[Example]:
    for entry, target in pairs:
        # Hosts seldom send `people`, so the model learns from what the episode itself tells.
        episode = entry.episode.model_copy(update={"people": ()})
        try:
            staged = stage(episode, recipe, models, transcript=entry.transcript)
        except (BadEpisode, NothingToSummarize) as error:
            log.warning("Left out %s: %s", episode.id, error)
            continue
        own = recipe.for_language(staged.language)
        reading = read(staged, own, models)
        keywords, _ = keywords_and_chapters(reading, models.encoder(own.encoder))
        yield Example(entry.show, brief(reading, recipe, keywords, pupil.fits), target)
