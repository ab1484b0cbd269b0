"""The table's rows. Each measures its work beside its baseline, and gives lines and figures."""

import json
import statistics
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.speed.episodes import Shelf
from bench.speed.meter import Apart, time_command
from bench.speed.service import service, time_manifest
from bench.speed.word_errors import compare
from podsum.episode import Episode

BACKLOG_S = 600
GPU_BATCH = 16


@dataclass(frozen=True)
class Line:
    """`met` is None where there is no target, or nothing was measured."""

    work: str
    podsum: str
    baseline: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None


Row = tuple[list[Line], dict]


def faster(work: str, ours: dict, theirs: dict, name: str, target: float) -> Line:
    ratio = theirs["seconds"] / ours["seconds"]
    earlier = ", from an earlier run" if theirs.get("kept") else ""
    return Line(
        work,
        f"{ours['seconds']:.1f} s",
        f"{name}: {theirs['seconds']:.1f} s{earlier}",
        f"{ratio:.2f} times as fast",
        f"{target:g} times",
        ratio >= target,
    )


class Rows:
    def __init__(self, shelf: Shelf, options: Namespace, folder: Path) -> None:
        self.shelf, self.options, self.folder = shelf, options, folder
        self.recipe, self.apart = options.recipe, Apart()
        self.warm_up = shelf.lasting(60, first=1)

    def default(self) -> Row:
        stock, ours = self._stock, self._hour
        work = f"`{self.recipe}`, an hour with a transcript timed by sentence"
        return [faster(work, ours, stock, "Stock pipeline", 8)], {"podsum": ours, "stock": stock}

    def paper(self) -> Row:
        stock, ours = self._stock, self._warm(self.shelf.hours(1), "50_64-128")
        work = "`50_64-128`, the same hour, every frame computed"
        return [faster(work, ours, stock, "Stock pipeline", 2.5)], {"podsum": ours, "stock": stock}

    def audio(self) -> Row:
        hour = _without_transcript(self.shelf.hours(1))
        self._warm(_without_transcript(self.warm_up), self.recipe, needs_warming=False)
        ours = self._warm(hour, self.recipe)
        theirs = self._baseline("whisper", hour)
        heard, text = ours.pop("heard"), theirs.pop("text")
        errors = {
            part: compare(self.shelf.script, heard["sentences"], chosen, text)
            for part, chosen in heard["parts"].items()
        }
        work = f"`{self.recipe}`, the hour's audio alone"
        lines = [faster(work, ours, theirs, "whisper-small, transcription alone", 2.5)]
        for part, name, has_target in (
            ("passages", "the passages that may be cut", True),
            ("captions", "the trailer's captions", True),
            ("evidence", "the summary's evidence", True),
            ("everything", "the whole transcript", False),
        ):
            if (found := errors[part])["words"]:
                over = found["podsum"] - found["baseline"]
                lines.append(
                    Line(
                        f"Word errors in {name} ({found['words']:,} words)",
                        f"{found['podsum']:.1f}%",
                        f"whisper-small: {found['baseline']:.1f}%",
                        f"{over:+.1f} points",
                        *(("within 1 point", over <= 1) if has_target else ()),
                    )
                )
        return lines, {"podsum": ours, "whisper": theirs, "word_errors": errors}

    def backlog(self) -> Row:
        self.apart.close()
        episodes = self._backlog(self.options.backlog or 4)
        offline_s = time_manifest([self.warm_up, *episodes], self.recipe, self.folder)
        with service(self.recipe, self.folder) as site, site.worker("all") as meter:
            site.time([self.warm_up])
            service_s = site.time(episodes)
        share = offline_s / service_s
        lines = [
            Line(
                f"A backlog of {len(episodes)} episodes through {site.broker} and S3",
                f"{service_s:.1f} s",
                f"`summarize --manifest`: {offline_s:.1f} s",
                f"{share:.0%} of its throughput",
                "90%",
                share >= 0.9,
            ),
            Line("Peak memory of that worker, which has both roles", _memory(meter.figures)),
        ]
        return lines, {"manifest_s": offline_s, "service_s": service_s, "worker": meter.figures}

    def long(self) -> Row:
        one, ten = self._hour, self._warm(self.shelf.hours(10), self.recipe)
        lines = [
            Line(
                f"Ten hours with a transcript: {name}",
                form.format(ten[figure]),
                f"One hour: {form.format(one[figure])}",
                f"{ten[figure] / one[figure]:.2f} times",
                f"at most {most:g} times",
                ten[figure] <= most * one[figure],
            )
            for name, figure, form, most in (
                ("time", "seconds", "{:.1f} s", 10),
                ("memory", "peak_gb", "{:.2f} GB", 1.25),
            )
        ]
        return lines, {"one": one, "ten": ten}

    def memory(self) -> Row:
        """Each role alone, from its start: the hour, and five minutes that it must transcribe."""
        self.apart.close()
        short = _without_transcript(self.shelf.lasting(min(300, self.shelf.hour_s), first=1))
        episodes = [self.shelf.hours(1), short]
        with service(self.recipe, self.folder) as site:
            with site.worker("stage") as staging:
                for episode in episodes:
                    site.client.submit(episode)
                site.await_records(site.client.topics.inbox("summarize", "upload"), len(episodes))
            with site.worker("summarize") as summarizing:
                site.await_results(len(episodes))
        roles = {"stage": staging.figures, "summarize": summarizing.figures}
        lines = [
            Line(
                f"Peak memory of the {role} role, all processes",
                _memory(used),
                target="under 3 GB",
                met=used["peak_gb"] < 3,
            )
            for role, used in roles.items()
        ]
        return lines, roles

    def start(self) -> Row:
        self.apart.close()
        help_s = statistics.median(time_command("--help") for _ in range(5))
        episode = self.shelf.lasting(300)
        cold_s = time_command(
            "summarize", *flags(episode), "--recipe", self.recipe, "--out", self.folder / "cold"
        )
        lines = [
            Line(work, f"{seconds:.2f} s", target=f"under {most:g} s", met=seconds < most)
            for work, seconds, most in (
                ("`podsum --help`", help_s, 0.3),
                ("A cold `podsum summarize`, five minutes with a transcript", cold_s, 20),
            )
        ]
        return lines, {"help_s": help_s, "cold_s": cold_s}

    def gpu(self) -> Row:
        work, device = "The summarize role on a GPU, in batches", self.options.gpu or "cuda"
        if device != "cpu" and not self.apart.call("probe", "warm:has_gpu"):
            return [Line(work, "unmeasured", target="5 times")], {}
        episodes = [self.warm_up, *self._backlog(self.options.backlog or GPU_BATCH)]
        alone, batched = (
            self.apart.call(
                f"batched {batch}",
                "warm:time_summarize_role",
                *(episodes, self.recipe, device, batch, self.folder / "gpu"),
            )
            for batch in (False, True)
        )
        line = Line(
            f"{work} (a trial on the CPU)" if device == "cpu" else work,
            f"{batched:.0f} episodes an hour",
            f"float32, one at a time: {alone:.0f}",
            f"{batched / alone:.2f} times",
            "5 times",
            None if device == "cpu" else batched >= 5 * alone,
        )
        return [line], {"device": device, "batched": batched, "alone": alone}

    @cached_property
    def _stock(self) -> dict:
        return self._baseline("paper", self.shelf.hours(1))

    @cached_property
    def _hour(self) -> dict:
        """Timed once: a generator that met the same prompt again would have read it already."""
        return self._warm(self.shelf.hours(1), self.recipe)

    def _baseline(self, name: str, episode: Episode) -> dict:
        saved = self.folder / f"baseline-{name}.json"
        if self.options.keep_baselines and saved.exists():
            return json.loads(saved.read_bytes()) | {"kept": True}
        warm_up = self.shelf.lasting(20, first=1)
        figures = self.apart.call(f"stock {name}", f"stock:time_{name}", warm_up, episode)
        saved.write_text(json.dumps(figures))
        return figures

    def _warm(self, episode: Episode, recipe: str, needs_warming: bool = True) -> dict:
        if needs_warming and not self.apart.holds(recipe):
            self._warm(self.warm_up, recipe, needs_warming=False)
        name = f"{episode.id}-{'transcript' if episode.transcript else 'audio'}"
        folder = self.folder / "results" / recipe.replace("/", "-") / name
        return self.apart.call(recipe, "warm:time_episode", episode, recipe, folder)

    def _backlog(self, count: int) -> list[Episode]:
        seconds = min(BACKLOG_S, self.shelf.hour_s)
        return [self.shelf.lasting(seconds, first) for first in range(2, 2 + count)]


# In the table's order.
ROWS: dict[str, Callable[[Rows], Row]] = {
    name: getattr(Rows, name)
    for name in ("default", "paper", "audio", "backlog", "long", "memory", "start", "gpu")
}
# In the order that loads each model once.
RUN_ORDER = ("default", "long", "audio", "paper", "backlog", "memory", "start", "gpu")


def flags(episode: Episode) -> list[str]:
    title = ["--title", episode.title] if episode.title else []
    audio = [episode.audio] if episode.audio else []
    return [*audio, "--transcript", episode.transcript, *title]


def _without_transcript(episode: Episode) -> Episode:
    return episode.model_copy(update={"transcript": None})


def _memory(used: dict) -> str:
    return f"{used['peak_gb']:.2f} GB ({used['own_gb']:.2f} without mapped files)"
