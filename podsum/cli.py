"""The commands that need no Kafka. Heavy imports wait inside them, so that `--help` is quick."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from podsum import options
from podsum.download import download
from podsum.evaluation.command import evaluate
from podsum.training import commands as training

if TYPE_CHECKING:
    from podsum.episode import Episode
    from podsum.limits import Limits

app = typer.Typer(
    help="Summaries and trailers for podcast episodes.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def summarize(
    audio: Annotated[str | None, Argument(help="A recording: a file or an http(s) URL.")] = None,
    transcript: options.TranscriptOption = None,
    frames: options.FramesOption = None,
    id: options.IdOption = None,
    revision: int = 1,
    title: str | None = None,
    show: str | None = None,
    people: options.PeopleOption = None,
    language: options.LanguageOption = None,
    manifest: options.ManifestOption = None,
    feed: options.FeedOption = None,
    limit: options.LimitOption = None,
    recipe: options.RecipeOption = "default",
    out: Annotated[
        Path | None,
        Option(file_okay=False, show_default="podsum-out/ID", help="Many get a folder each in it."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one result a line.")] = False,
    device: options.DeviceOption = "auto",
    batch_tokens: Annotated[
        int | None,
        Option(
            min=0,
            envvar="PODSUM_BATCH_TOKENS",
            show_default="by device",
            help="How much text the models take in one call. 0 is an episode at a time.",
        ),
    ] = None,
) -> None:
    """Summarize episodes on this machine, without Kafka."""
    from podsum.environment import Environment

    limits = Environment.read().limits
    facts = {"title": title, "show": show, "people": people, "language": language}
    episodes = options.chosen_episodes(
        audio, transcript, frames, id, manifest, feed, limit, limits, revision=revision, **facts
    )
    many = bool(manifest or feed)
    if not _summarize_all(episodes, many, recipe, out, as_json, device, limits, batch_tokens):
        raise typer.Exit(1)


def _summarize_all(
    episodes: Sequence["Episode"],
    many: bool,
    recipe: str,
    out: Path | None,
    as_json: bool,
    device: str,
    limits: "Limits",
    batch_tokens: int | None,
) -> bool:
    """Whether none failed."""
    from podsum.naming import safe_name
    from podsum.recipe import find_recipe

    recipes = {name: find_recipe(name) for name in {e.recipe or recipe for e in episodes}}

    from podsum.display import show
    from podsum.offline import Job, shared_models, summarize_each
    from podsum.progress import track

    models = shared_models(device, os.environ.get("PODSUM_ENDPOINT_KEY"))
    for chosen in recipes.values():
        models.load(chosen)

    def folder_of(id: str) -> Path:
        return out if out and not many else (out or Path("podsum-out")) / safe_name(id)

    jobs = [Job(folder_of(e.id), e, recipes[e.recipe or recipe]) for e in episodes]
    queue = track(jobs, "Summarizing") if many else jobs
    failed = False
    for result in summarize_each(queue, models, limits, batch_tokens):
        failed |= result.status == "failed"
        if as_json:
            typer.echo(result.model_dump_json())
        else:
            show(result)
            if result.status == "ready":
                typer.echo(f"Open {folder_of(result.id) / 'report.html'}\n")
    return not failed


@app.command()
def transcript(file: Path) -> None:
    """Print any supported transcript as Podcasting 2.0 JSON."""
    from podsum.environment import Environment
    from podsum.transcripts import read_transcript
    from podsum.transcripts.writers import to_podcast_json

    typer.echo(to_podcast_json(read_transcript(file, Environment.read().limits).cues))


app.add_typer(training.app, name="train")
app.command()(evaluate)
app.command()(download)
