"""podsum's side of each comparison. These run in a process that keeps its models."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch

from bench.speed.meter import Meter, require_ready
from podsum import offline
from podsum.episode import Episode
from podsum.models.library import Models
from podsum.pipeline import summarize_all
from podsum.recipe import find_recipe
from podsum.result import Result
from podsum.staged import Staged
from podsum.staging import stage


def time_episode(episode: Episode, recipe: str, folder: Path) -> dict:
    """The whole job of `podsum summarize`, down to its report."""
    models, chosen = offline.shared_models("cpu", None), find_recipe(recipe)
    models.load(chosen)
    with patch.object(offline, "write_report", wraps=offline.write_report) as spy, Meter() as meter:
        result = offline.summarize_into(folder, episode, chosen, models)
    require_ready(result)
    if episode.audio and not (result.trailer and result.provenance.frames == "computed"):
        raise RuntimeError(f"{episode.id} got no trailer or no frames: {result.provenance}")
    facts = {"timings": result.timings, "summary": result.summary.text}
    facts |= {"provenance": result.provenance.model_dump(include={"summary", "notes"})}
    heard = {} if episode.transcript else {"heard": _heard(result, spy.call_args.args[1])}
    return meter.figures | facts | heard


def _heard(result: Result, staged: Staged) -> dict:
    """The transcript's sentences, and which of them a listener or a reader is shown."""

    def inside(clips: Sequence) -> list[int]:
        return [
            index
            for index, s in enumerate(staged.sentences)
            if s.span and any(c.start < (s.span.start + s.span.end) / 2 < c.end for c in clips)
        ]

    evidence = [e for line in result.summary.sentences for e in line.evidence if e.end]
    return {
        "sentences": [sentence.text for sentence in staged.sentences],
        "parts": {
            "passages": [index for passage in staged.passages for index in passage],
            "captions": inside(result.trailer.clips),
            "evidence": inside(evidence),
            "everything": list(range(len(staged.sentences))),
        },
    }


def has_gpu() -> bool:
    return torch.cuda.is_available()


def time_summarize_role(
    episodes: Sequence[Episode], recipe: str, device: str, batched: bool, folder: Path
) -> float:
    """Episodes an hour, from staged work to trailers. The first only warms the models."""
    models, chosen = Models(device), find_recipe(recipe)
    if not batched:
        models.device = replace(models.device, dtype=torch.float32)
    warm_up, *staged = (stage(episode, chosen, models) for episode in episodes)

    def summarize(batch: Sequence[Staged]) -> None:
        for result in summarize_all(batch, chosen, models, [folder / s.episode.id for s in batch]):
            require_ready(result)

    summarize([warm_up])
    started = time.perf_counter()
    for batch in [staged] if batched else [[one] for one in staged]:
        summarize(batch)
    return 3600 * len(staged) / (time.perf_counter() - started)
