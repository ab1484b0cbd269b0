"""Episodes through Kafka and S3, on real workers."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from bench.speed.meter import PODSUM, Meter, require_ready
from podsum.episode import Episode
from podsum.result import Result
from streams.client import Client
from streams.embedded import embedded
from streams.settings import read_settings
from tests.service.apache_kafka import ApacheKafka, missing_tool

PATIENCE_S = 3600


class Service:
    """Topics and a bucket of its own, which this process and its commands are pointed at."""

    def __init__(self, broker: str, folder: Path) -> None:
        self.broker, self._folder = broker, folder
        self.client = Client(read_settings())
        self.client.cluster.ensure_topics(create=True, wait_s=120)
        self._readers, self._worker = {}, None

    @contextmanager
    def worker(self, role: str) -> Iterator[Meter]:
        command = [*PODSUM, "worker", "--role", role]
        with (
            (self._folder / f"worker-{role}.log").open("wb") as log,
            subprocess.Popen(command, stdout=log, stderr=log) as self._worker,
        ):
            try:
                with Meter(self._worker.pid) as meter:
                    yield meter
            finally:
                self._worker.terminate()

    def uploaded(self, episode: Episode) -> Episode:
        """A host's audio is in its bucket before the event is sent."""
        uris = {}
        for field, path in self.client.local_files(episode).items():
            self.client.bucket.upload(path, key := f"in/{path.name}")
            uris[field] = self.client.bucket.uri(key)
        return episode.model_copy(update=uris)

    def time(self, episodes: Sequence[Episode]) -> float:
        """From the first event sent to the last result read."""
        uploaded = [self.uploaded(episode) for episode in episodes]
        started = time.perf_counter()
        for episode in uploaded:
            self.client.submit(episode)
        self.await_results(len(episodes))
        return time.perf_counter() - started

    def await_results(self, count: int) -> None:
        for value in self.await_records(self.client.topics.summaries, count):
            require_ready(Result.model_validate_json(value))

    def await_records(self, topic: str, count: int) -> list[bytes]:
        def may_come() -> bool:
            return self._worker.poll() is None and time.monotonic() < self._ends_at

        self._ends_at = time.monotonic() + PATIENCE_S
        reader = self._readers.setdefault(topic, self.client.cluster.read(topic, follow=may_come))
        if len(values := [message.value() for message in islice(reader, count)]) < count:
            raise RuntimeError(f"the worker stopped or hung; its log is in {self._folder}")
        return values

    def close(self) -> None:
        for reader in self._readers.values():
            reader.close()


@contextmanager
def service(recipe: str, folder: Path) -> Iterator[Service]:
    """On Apache Kafka where it can run, and else on the embedded broker."""
    with ExitStack() as stack:
        stack.enter_context(embedded())  # which restores the environment in the end
        broker = "the embedded broker" if missing_tool() else "Apache Kafka"
        if not missing_tool():
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            os.environ.update(stack.enter_context(ApacheKafka(scratch)).environment)
        chosen = {"RECIPE": recipe, "HTTP_PORT": "0", "DRAIN_S": "0"}
        os.environ.update({f"PODSUM_{name}": value for name, value in chosen.items()})
        running = Service(broker, folder)
        stack.callback(running.close)
        yield running


def time_manifest(episodes: Sequence[Episode], recipe: str, folder: Path) -> float:
    """From the first result, which warms the models, to the last."""
    manifest = folder / "backlog.jsonl"
    manifest.write_text("".join(f"{e.model_dump_json()}\n" for e in episodes), encoding="utf-8")
    options = ["--manifest", manifest, "--recipe", recipe, "--out", folder / "backlog", "--json"]
    arrivals = []
    with subprocess.Popen([*PODSUM, "summarize", *options], stdout=subprocess.PIPE) as command:
        for line in command.stdout:
            arrivals.append(time.perf_counter())
            require_ready(Result.model_validate_json(line))
    if len(arrivals) < len(episodes):
        raise RuntimeError(f"podsum summarize ended with status {command.returncode}")
    return arrivals[-1] - arrivals[0]
