"""The `podsum` program: the library's commands and the service's. Imports wait inside them."""

import gc
import shlex
import signal
import sys
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from podsum import options
from podsum.cli import app
from podsum.errors import BadEpisode, BadSetting, PodsumError

if TYPE_CHECKING:
    from streams.client import Client

JsonOption = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]


class RoleChoice(StrEnum):
    all = "all"
    stage = "stage"
    summarize = "summarize"


def main() -> None:
    gc.set_threshold(50_000)  # or else it scans the imports' objects again and again
    try:
        app(prog_name="podsum")
    except PodsumError as error:
        from podsum.fetching import redact

        print(f"podsum: {redact(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadSetting) else 1)


def _client() -> "Client":
    from streams.client import Client
    from streams.settings import read_settings

    return Client(read_settings())


def _say(text: str) -> None:
    """Ids and reasons are other people's text, and must not steer the terminal."""
    typer.echo("".join(c if c.isprintable() else " " for c in text))


@app.command()
def demo(
    audio: Annotated[str | None, Argument(show_default="the bundled episode")] = None,
    transcript: str | None = None,
    title: str | None = None,
    recipe: Annotated[str | None, Option(help="A shipped recipe or a .toml file.")] = None,
    out: Annotated[Path, Option(file_okay=False)] = Path("podsum-out/demo"),
    as_json: JsonOption = False,
) -> None:
    """Send one episode through an embedded broker, bucket and worker."""
    from podsum.display import show
    from podsum.episode import episode_of
    from streams.demo import bundled_episode, run_demo

    own = audio or transcript
    episode = episode_of(audio, transcript, None, title=title) if own else bundled_episode()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    typer.echo("Starting Kafka, S3 and a worker. A first run also downloads models.", err=True)
    consumed, saved = run_demo(episode, recipe, out)
    if as_json:
        typer.echo(consumed.model_dump_json())
    else:
        show(saved)
        if saved.status == "ready":
            typer.echo(f"Open {out / 'report.html'}")
    raise typer.Exit(int(consumed.status == "failed"))


@app.command()
def dev() -> None:
    """Run an embedded broker, bucket and worker, and print the settings that reach them."""
    from streams.embedded import embedded, running_worker

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with embedded() as environment, running_worker({}) as process:
        for name, value in environment.items():
            typer.echo(f"export {name}={shlex.quote(value)}")
        typer.echo("Paste these into another shell, and use submit and tail.", err=True)
        try:
            raise typer.Exit(process.wait())
        except KeyboardInterrupt:
            return


@app.command()
def worker(role: RoleChoice = RoleChoice.all) -> None:
    """Run the service. Its settings are PODSUM_* environment variables."""
    from streams.worker import run_worker

    run_worker(role.value)


@app.command()
def submit(
    audio: Annotated[str | None, Argument(help="A file, or an s3:// or http(s) URL.")] = None,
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
    recipe: Annotated[str | None, Option(help="By name.", show_default="the worker's")] = None,
    backfill: Annotated[bool, Option("--backfill", help="Let uploads go first.")] = False,
) -> None:
    """Send episodes to the service. Local files are uploaded to its bucket."""
    from podsum.environment import Environment

    limits = Environment.read().limits
    facts = {"title": title, "show": show, "people": people, "language": language}
    episodes = options.chosen_episodes(
        audio, transcript, frames, id, manifest, feed, limit, limits, revision=revision, **facts
    )
    client = _client()
    for episode in episodes:  # so that a wrong path sends nothing
        client.local_files(episode)
    for episode in episodes:
        named = episode.model_copy(update={"recipe": episode.recipe or recipe})
        client.submit(named, "backfill" if backfill else "upload")
        _say(episode.id)


@app.command()
def tail(
    history: Annotated[
        bool, Option("--from-beginning/--new", help="Start with the results so far.")
    ] = True,
    follow: Annotated[bool, Option(help="Wait for more.")] = True,
    limit: Annotated[int | None, Option(min=1, help="Stop after so many.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Print results as they are published."""
    from podsum.display import show
    from podsum.result import Result

    client = _client()
    messages = client.cluster.read(
        client.topics.summaries, history, (lambda: True) if follow else None
    )
    for value in islice(filter(None, (message.value() for message in messages)), limit):
        if as_json:
            typer.echo(value)
        else:
            show(Result.model_validate_json(value))


@app.command()
def status(id: str, as_json: JsonOption = False) -> None:
    """Show an episode's current result, or that it is being worked on."""
    import json

    from podsum.display import show

    if (head := _client().head(id)) is None:
        raise BadEpisode(f"no worker has started on {id!r}: it is waiting, or was never sent")
    ticket = head.ticket
    if head.settled and as_json:
        typer.echo(head.settled.result.model_dump_json())
    elif head.settled:
        _say(f"{id}: revision {ticket.revision} is {head.settled.result.status}")
        show(head.settled.result)
    elif as_json:
        state = {"id": id, "revision": ticket.revision, "status": "working", "lane": ticket.lane}
        typer.echo(json.dumps(state | {"attempts": list(head.attempts.values())}))
    else:
        runs = ", ".join(head.attempts.values()) or "none"
        _say(f"{id}: revision {ticket.revision} is being worked on ({ticket.lane}; runs: {runs})")


@app.command()
def delete(
    ids: list[str],
    revision: Annotated[int | None, Option(min=0, help="Spare any higher revision.")] = None,
) -> None:
    """Purge all that is stored for episodes, and publish their deletion."""
    from podsum.episode import MAX_ID_BYTES

    if not all(0 < len(id.encode(errors="replace")) <= MAX_ID_BYTES for id in ids):
        raise typer.BadParameter(f"an id has 1 to {MAX_ID_BYTES} bytes")
    client = _client()
    for id in ids:
        client.delete(id, revision)
        _say(f"{id}: deletion sent")


@app.command()
def replay(
    ids: Annotated[list[str] | None, Option("--id", help="Only this episode. Repeat it.")] = None,
    cause: Annotated[str | None, Option(help="Only this cause, such as bad_audio.")] = None,
    reason: Annotated[str, Option(help="Only reasons that hold this text.")] = "",
    resolved: Annotated[
        bool, Option("--all", help="Also those since replaced, replayed or deleted.")
    ] = False,
    send: Annotated[bool, Option("--send", "--resend", help="Resend what is listed.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List dead letters, and resend their episodes."""
    client, unsent = _client(), 0
    for letter in client.dead_letters():
        wanted = cause in (None, letter.cause) and reason.lower() in letter.reason.lower()
        if not wanted or (ids and letter.id not in ids):
            continue
        if not ((current := client.is_current(letter)) or resolved):
            continue
        name = letter.id or "{}[{}] at {}".format(*letter.origin.order[1:])
        if as_json:
            typer.echo(letter.model_dump_json())
        else:
            _say(f"{name}  {letter.cause}  {letter.reason}")
        if send and current:
            try:
                client.replay(letter)
                typer.echo(f"resent {name!r}", err=True)
            except BadEpisode as error:
                typer.echo(f"cannot resend {name!r}: {error}", err=True)
                unsent += 1
    raise typer.Exit(int(unsent > 0))


@app.command()
def doctor(
    create_topics: Annotated[bool, Option("--create-topics", help="If they are missing.")] = False,
    models: Annotated[bool, Option(help="Load the role's models on the device.")] = True,
    role: RoleChoice = RoleChoice.all,
) -> None:
    """Check the settings, broker, topics, bucket rights, models and device."""
    from streams.doctor import examine
    from streams.settings import read_settings

    failed = False
    for finding in examine(read_settings(), create_topics, role.value if models else None):
        _say(f"{finding.verdict:8}{finding.subject}: {finding.detail}")
        failed |= finding.verdict == "failed"
    raise typer.Exit(int(failed))
