"""Real workers, forked from a server that has done the imports, which cost ten CPU seconds each.

An episode's title can ask the model process for a fault: see `_with_faults`.
"""

import contextlib
import gc
import json
import multiprocessing
import os
import signal
import time
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.service.apache_kafka import free_ports

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["streams.worker", "streams.model_server", "spacy", "psutil"])


def eventually(check, what="the condition", patience_s=300):
    """The first true value of `check`. The patience only turns a hang into a failure."""
    ends_at = time.monotonic() + patience_s
    while not (value := check()):
        assert time.monotonic() < ends_at, f"gave up waiting for {what}"
        time.sleep(0.1)
    return value


class Worker:
    """`sabotage` runs in the new process, before the worker starts."""

    def __init__(self, environment, log, role="all", sabotage=None):
        (self.port,) = free_ports(1)
        self.log = log
        log.touch()
        environment = environment | {"PODSUM_HTTP_PORT": str(self.port)}
        self.process = _FORKS.Process(target=_run, args=(environment, log, role, sabotage))
        self.process.start()
        self._http = httpx.Client(trust_env=False, verify=False, timeout=60)

    def get(self, path):
        try:
            return self._http.get(f"http://127.0.0.1:{self.port}{path}")
        except httpx.TransportError:
            return httpx.Response(599)

    def ready(self):
        def answers():
            assert self.process.is_alive(), self.log.read_text()
            return self.get("/readyz").status_code == 200

        eventually(answers, "the worker to be ready")
        return self

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def lines(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    def family(self):
        """The worker's process, then its model process."""
        process = psutil.Process(self.process.pid)
        return [process, *process.children()]

    def exit_status(self):
        eventually(lambda: not self.process.is_alive(), "the worker to exit")
        return self.process.exitcode

    def kill(self):
        self.process.kill()
        self.process.join()


def _run(environment, log, role, sabotage):
    from streams import model_process, worker

    os.environ.clear()
    os.environ.update(environment)
    with log.open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    gc.freeze()  # or each full collection walks, and so copies, all that was imported
    model_process.launch = _fork_model_process
    if sabotage:
        sabotage()
    worker.run_worker(role)


def _fork_model_process(channel):
    from streams import model_server

    if pid := os.fork():
        return pid
    try:
        signal.set_wakeup_fd(-1)
        null = os.open(os.devnull, os.O_RDWR)
        for descriptor in set(map(int, os.listdir("/dev/fd"))) - {0, 1, 2, null, channel.fileno()}:  # noqa: PTH208
            with contextlib.suppress(OSError):
                os.dup2(null, descriptor)
        model_server.Server.answer = _with_faults(model_server.Server.answer)
        model_server.serve(channel)
    finally:
        os._exit(1)


def _with_faults(answer):
    """A title such as `stage hold PATH` acts in that call, and notes it in the file PATH."""

    def inflict(call):
        title = call.episode.title if hasattr(call, "episode") else None
        match (title or "").split(" ", 2):
            case [call.call, ("hold" | "die" | "raise") as fault, path]:
                with Path(path).open("a") as notes:
                    notes.write(f"{os.getppid()}\n")
                if fault == "die":
                    os.kill(os.getpid(), signal.SIGKILL)
                if fault == "raise":
                    raise MemoryError("injected")
                while not Path(f"{path}.open").exists():
                    time.sleep(0.05)

    def faulty(server, call):
        for member in getattr(call, "members", [call]):
            inflict(member)
        return answer(server, call)

    return faulty


class Fault:
    """The other end of `_with_faults`. Give an episode its `title`."""

    def __init__(self, path, call, fault="hold"):
        self._path = path
        self.title = f"{call} {fault} {path}"
        path.touch()

    @property
    def hits(self):
        """The worker's process id, for each time that the call began."""
        return list(map(int, self._path.read_text().split()))

    def reached(self, times=1):
        eventually(lambda: len(self.hits) >= times, f"{self.title} to be hit {times} times")

    def release(self):
        Path(f"{self._path}.open").touch()
