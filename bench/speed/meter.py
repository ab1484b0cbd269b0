"""The time and memory of a piece of work, of a command, or of a function in a new process."""

import contextlib
import importlib
import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import psutil

from podsum.result import Result

PODSUM = [sys.executable, "-P", "-m", "streams"]
EVERY_S = 0.05


class Meter:
    """Wall seconds, and the peak of the summed resident memory of a process and its children.

    `own_gb` leaves out the pages of mapped files, which Linux can drop when memory is short.
    """

    def __init__(self, pid: int | None = None) -> None:
        self._process = psutil.Process(pid)
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self.figures = {"seconds": 0.0, "peak_gb": 0.0, "own_gb": 0.0}

    def __enter__(self) -> "Meter":
        self._sampler.start()
        self._started = time.perf_counter()
        return self

    def __exit__(self, *error: object) -> None:
        self.figures["seconds"] = time.perf_counter() - self._started
        self._done.set()
        self._sampler.join()

    def _sample(self) -> None:
        family, listed_at = [], -1.0
        while True:
            with contextlib.suppress(psutil.NoSuchProcess):
                if time.monotonic() > listed_at + 1:  # listing costs enough to slow the work
                    family = [self._process, *self._process.children(recursive=True)]
                    listed_at = time.monotonic()
                used = [process.memory_info() for process in family]
                resident = sum(one.rss for one in used)
                mapped = sum(getattr(one, "shared", 0) for one in used)
                for name, size in (("peak_gb", resident), ("own_gb", resident - mapped)):
                    self.figures[name] = max(self.figures[name], size / 1e9)
            if self._done.wait(EVERY_S):
                return


class Apart:
    """Calls `module:function` in a process of its own, which lasts while its name is asked for.

    So a baseline shares no memory, threads or allocator settings with podsum.
    """

    def __init__(self) -> None:
        self._name, self._pool = None, None

    def call(self, name: str, function: str, *arguments: object):
        if name != self._name:
            self.close()
            self._name = name
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        return self._pool.submit(_call, function, arguments).result()

    def holds(self, name: str) -> bool:
        return name == self._name

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._name, self._pool = None, None


def _call(function: str, arguments: tuple):
    module, _, name = function.partition(":")
    return getattr(importlib.import_module(f"bench.speed.{module}"), name)(*arguments)


def time_command(*arguments: object) -> float:
    started = time.perf_counter()
    ended = subprocess.run([*PODSUM, *map(str, arguments)], capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(f"podsum {arguments[0]} failed: {(ended.stdout + ended.stderr)[-2000:]}")
    return time.perf_counter() - started


def require_ready(result: Result) -> None:
    """A refusal is quick, and must not pass for speed."""
    if result.status != "ready":
        raise RuntimeError(f"{result.id} is {result.status}: {result.reason}")
