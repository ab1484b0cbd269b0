"""Every reader and command at four sizes, to show what grows faster than its input."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.speed.episodes import Shelf
from bench.speed.formats import FORMATS, written
from bench.speed.meter import Apart, time_command
from bench.speed.rows import flags
from bench.speed.service import Service, service
from podsum.episode import Episode
from podsum.transcripts import read_transcript
from podsum.transcripts.sentences import split_sentences

SIZES = SHORT, HOUR, LONG, DENSE = ("2 minutes", "1 hour", "10 hours", "Dense hour")
DESCRIPTION = "The week's news, and the people in it. They explain what happened, and why."

# What is timed, how, and the sizes that a quick run takes.
Work = tuple[str, Callable[[Episode], float], tuple[str, ...]]


class Wide:
    def __init__(self, shelf: Shelf, recipe: str, folder: Path) -> None:
        self.recipe, self.folder = recipe, folder / "wide"
        self.folder.mkdir(exist_ok=True)
        episodes = shelf.lasting(120), shelf.hours(1), shelf.hours(10), shelf.dense()
        self.episodes = dict(zip(SIZES, episodes, strict=True))
        self.warm_up = shelf.lasting(60, first=1)

    def measure(self, in_full: bool) -> Iterator[tuple[str, dict[str, float]]]:
        for works in (self._offline(), self._served()):
            try:
                for name, work, quick in works:
                    print(name, file=sys.stderr)
                    yield (
                        name,
                        {size: work(self.episodes[size]) for size in (quick, SIZES)[in_full]},
                    )
            finally:
                works.close()

    def _offline(self) -> Iterator[Work]:
        self._read("webvtt", self.warm_up)
        for name in FORMATS:
            yield f"Read {name}, library", partial(self._read, name), SIZES
            yield f"Read {name}, `podsum transcript`", partial(self._print, name), (HOUR, LONG)

        apart, out = Apart(), self.folder / "out"

        def library(episode: Episode) -> float:
            return apart.call("podsum", "warm:time_episode", episode, self.recipe, out)["seconds"]

        try:
            library(self.warm_up)
            yield "Summarize, library", library, SIZES
        finally:
            apart.close()
        for command, quick in (("summarize", SIZES), ("demo", (SHORT,))):
            run = partial(time_command, command, "--recipe", self.recipe, "--out", out)
            yield f"`podsum {command}`", lambda e, run=run: run(*flags(e)), quick
        evaluate = partial(self._catalogue, "evaluate", "--baseline", "none", "--refresh")
        yield "`podsum evaluate`", evaluate, (SHORT,)
        train = partial(self._catalogue, "train", "scorer", "--epochs", 1, "--held-out", 0)
        yield "`podsum train scorer`", train, (SHORT,)

    def _served(self) -> Iterator[Work]:
        with service(self.recipe, self.folder) as site, site.worker("all"):
            site.time([self.warm_up])
            for name in FORMATS:
                yield f"Read {name} and summarize, Kafka", partial(self._send, site, name), (SHORT,)
            yield "`podsum submit`, until the result", partial(self._submit, site), SIZES
            yield "`podsum status`", lambda e: time_command("status", e.id), SIZES
            for command in (("tail", "--no-follow"), ("replay",), ("doctor", "--no-models")):
                yield f"`podsum {command[0]}`", lambda _, c=command: time_command(*c), (SHORT,)
            yield "`podsum delete`", lambda e: time_command("delete", e.id), SIZES

    def _file(self, name: str, episode: Episode) -> Path:
        path = self.folder / f"{episode.id}.{name}"
        if not path.exists():
            cues = read_transcript(episode.transcript).cues
            path.write_text(written(name, cues), encoding="utf-8")
        return path

    def _read(self, name: str, episode: Episode) -> float:
        path = self._file(name, episode)
        started = time.perf_counter()
        split_sentences(read_transcript(path).cues, "en")
        return time.perf_counter() - started

    def _print(self, name: str, episode: Episode) -> float:
        return time_command("transcript", self._file(name, episode))

    def _send(self, site: Service, name: str, episode: Episode) -> float:
        path = self._file(name, episode)
        return site.time([Episode(id=path.name, transcript=str(path))])

    def _submit(self, site: Service, episode: Episode) -> float:
        started = time.perf_counter()
        time_command("submit", *flags(episode), "--id", episode.id)
        site.await_results(1)
        return time.perf_counter() - started

    def _catalogue(self, *arguments: object) -> float:
        """A command on a catalogue of the last argument's transcript."""
        *command, episode = arguments
        path = self.folder / "catalogue.jsonl"
        record = episode.model_dump(exclude={"audio"}) | {"description": DESCRIPTION}
        path.write_text(json.dumps(record))
        out = self.folder / f"{command[0]}-{time.time_ns()}"  # or else it would resume
        return time_command(*command, path, "--recipe", self.recipe, "--out", out)
