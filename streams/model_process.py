"""The worker's handle on its model process, which it starts, calls, kills and starts again."""

import os
import select
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from podsum import errors
from streams.calls import Call, Load, Reply
from streams.metrics import GPU_MEMORY, MODEL_PROCESS
from streams.turns import Turns

WATCH_EVERY_S = 0.5

Watch = Callable[[], None]


class Crashed(Exception):
    """The model process died, hung or hit an error that podsum has no name for."""


def launch(channel: socket.socket) -> int:
    """Start a model process that talks on this socket, and give its process id."""
    command = [sys.executable, "-P", "-m", "streams.model_server", str(channel.fileno())]
    channel.set_inheritable(True)
    return os.posix_spawn(sys.executable, command, os.environ)


class ModelProcess:
    def __init__(self, load: Load, timeout_s: float) -> None:
        self._load = load
        self._timeout_s = timeout_s
        self._turns = Turns()
        self._running: tuple[int, socket.socket] | None = None
        self.loaded = Reply()

    @contextmanager
    def reserved(self, watch: Watch) -> Iterator[None]:
        """Take a turn with a process that has its models loaded."""
        with self._turns.take(watch):
            # An idle process says nothing, so a readable socket means that it has died.
            if self._running and select.select([self._running[1]], [], [], 0)[0]:
                self.kill()
            if not self._running:
                self._start(watch)
            yield

    def call(self, call: Call, watch: Watch, timeout_s: float | None = None) -> Reply:
        """Raises what the library raised. `watch` runs often, and may raise to end the call."""
        try:
            reply = self._exchange(call, watch, timeout_s or self._timeout_s)
        except BaseException:
            self.kill()
            raise
        for device, size in reply.gpu_bytes.items():
            GPU_MEMORY.labels(device).set(size)
        if reply.error is None:
            return reply
        if kind := getattr(errors, reply.error, None):
            raise kind(reply.message)
        self.kill()  # an error such as CUDA's can leave the process unfit for the next episode
        raise Crashed(f"raised {reply.error}: {reply.message}")

    def kill(self) -> int:
        """Gives the exit status, which is negative for a signal."""
        running, self._running = self._running, None
        if running is None:
            return 0
        pid, channel = running
        MODEL_PROCESS.pid = 0
        os.kill(pid, signal.SIGKILL)
        channel.close()
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def _start(self, watch: Watch) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._running = launch(theirs), ours
        MODEL_PROCESS.pid = self._running[0]
        try:
            self.loaded = self.call(self._load, watch, float("inf"))
        except Crashed as error:
            raise errors.BadSetting(
                f"the model process {error} while loading; check the worker's memory,"
                " PODSUM_DEVICE and PODSUM_RECIPE"
            ) from error
        except errors.PodsumError:
            self.kill()
            raise

    def _exchange(self, call: Call, watch: Watch, timeout_s: float) -> Reply:
        assert self._running
        channel, answer = self._running[1], bytearray()
        ends_at = time.monotonic() + timeout_s
        try:
            channel.settimeout(self._timeout_s)
            channel.sendall(call.model_dump_json().encode() + b"\n")
            while not answer.endswith(b"\n"):
                if select.select([channel], [], [], WATCH_EVERY_S)[0]:
                    if not (received := channel.recv(1 << 20)):
                        raise ConnectionResetError
                    answer += received
                elif time.monotonic() > ends_at:
                    raise TimeoutError
                else:
                    watch()
        except TimeoutError:
            raise Crashed(f"ran past PODSUM_JOB_TIMEOUT_S ({timeout_s:g} s)") from None
        except ConnectionError:
            status = self.kill()
            hint = ", as when memory runs out" if status == -signal.SIGKILL else ""
            how = f"by signal {-status}{hint}" if status < 0 else f"with status {status}"
            raise Crashed(f"ended {how}") from None
        return Reply.model_validate_json(answer)
