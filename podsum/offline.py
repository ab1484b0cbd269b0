"""Episodes from their sources to folders of outputs, without the service."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from podsum.batching import fits, is_full, token_budget, tokens_of
from podsum.episode import Episode
from podsum.errors import BadEpisode, NothingToSummarize, Unavailable
from podsum.fetching import fetch_episode, is_url
from podsum.limits import DEFAULT_LIMITS, Limits
from podsum.manifest import SOURCES
from podsum.models.library import Models
from podsum.outputs import write_outputs
from podsum.pipeline import refusal, summarize_all
from podsum.recipe import Recipe
from podsum.report import write_report
from podsum.resources import limit_threads, release_memory
from podsum.result import Result
from podsum.staged import Staged
from podsum.staging import stage

_ENDS_AN_EPISODE = (BadEpisode, NothingToSummarize, Unavailable)


@dataclass(frozen=True, slots=True)
class Job:
    folder: Path
    episode: Episode
    recipe: Recipe

    def path_of(self, name: str) -> str:
        return str(self.folder.absolute() / name)


@dataclass(frozen=True, slots=True)
class _Member:
    """A staged episode that waits for the rest of its batch."""

    job: Job
    staged: Staged
    tokens: int
    downloads: tempfile.TemporaryDirectory[str]


@cache
def shared_models(device: str, endpoint_key: str | None) -> Models:
    limit_threads()
    return Models(device, endpoint_key)


def summarize_into(
    folder: Path, episode: Episode, recipe: Recipe, models: Models, limits: Limits = DEFAULT_LIMITS
) -> Result:
    (result,) = summarize_each([Job(folder, episode, recipe)], models, limits)
    return result


def summarize_each(
    jobs: Iterable[Job],
    models: Models,
    limits: Limits = DEFAULT_LIMITS,
    batch_tokens: int | None = None,
) -> Iterator[Result]:
    """A result for each job, in order. Neighbours with one recipe share the models' calls."""
    budget = token_budget(batch_tokens, models.device.name)
    batch: list[_Member] = []

    def flush() -> Iterator[Result]:
        results = _summarize(batch, models) if batch else []
        while batch:
            batch.pop().downloads.cleanup()
        release_memory()
        yield from results

    for job in jobs:
        if any(m.job.recipe != job.recipe or m.job.folder == job.folder for m in batch):
            yield from flush()
        try:
            member = _stage(job, models, limits)
        except _ENDS_AN_EPISODE as error:
            yield from flush()
            yield _refuse(job, error)
            continue
        if not fits([m.tokens for m in (*batch, member)], budget):
            yield from flush()
        batch.append(member)
        if is_full([m.tokens for m in batch], budget):
            yield from flush()
    yield from flush()


def _stage(job: Job, models: Models, limits: Limits) -> _Member:
    _refuse_buckets(job.episode)
    downloads = tempfile.TemporaryDirectory(prefix="podsum-")
    try:
        local = fetch_episode(job.episode, Path(downloads.name), limits)
        staged = stage(local, job.recipe, models, limits)
    except BaseException:
        downloads.cleanup()
        raise
    release_memory()
    return _Member(job, staged, tokens_of(staged, job.recipe), downloads)


def _summarize(batch: Sequence[_Member], models: Models) -> list[Result]:
    episodes, folders = [m.staged for m in batch], [m.job.folder.absolute() for m in batch]
    try:
        results = summarize_all(episodes, batch[0].job.recipe, models, folders)
    except _ENDS_AN_EPISODE as error:
        if len(batch) == 1:
            return [_refuse(batch[0].job, error)]
        return [result for member in batch for result in _summarize([member], models)]
    return [_keep(m.job, m.staged, result) for m, result in zip(batch, results, strict=True)]


def _keep(job: Job, staged: Staged, result: Result) -> Result:
    # The feed's fragment names its files relative to itself: a disk path is of no use there.
    result = write_outputs(result, staged, job.folder, job.path_of, str)
    write_report(result, staged, job.folder.absolute())
    return result


def _refuse(job: Job, error: Exception) -> Result:
    result = refusal(job.episode, error)
    if isinstance(error, Unavailable):  # says nothing about the episode, so earlier outputs stay
        return result
    return write_outputs(result, None, job.folder, job.path_of)


def _refuse_buckets(episode: Episode) -> None:
    for field in SOURCES:
        source = getattr(episode, field) or ""
        if "://" in source and not is_url(source):
            raise BadEpisode(
                f"the {field} must be a file or an http(s) address; `podsum submit` takes s3://"
            )
