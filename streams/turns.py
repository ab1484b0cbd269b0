"""Whose turn it is with the models: the job that asked first, unless it has been deferred."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

LOOK_EVERY_S = 0.1

_deferred: ContextVar[threading.Event] = ContextVar("deferred")


@contextmanager
def deferred_by(event: threading.Event) -> Iterator[None]:
    """This thread begins no turn while the event is set."""
    token = _deferred.set(event)
    try:
        yield
    finally:
        _deferred.reset(token)


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line: list[threading.Event] = []
        self._taken = False

    @contextmanager
    def take(self, watch: Callable[[], None]) -> Iterator[None]:
        """`watch` runs often, and may raise to leave the line."""
        self._wait(_deferred.get(threading.Event()), watch)
        try:
            yield
        finally:
            with self._changed:
                self._taken = False
                self._changed.notify_all()

    def _wait(self, mine: threading.Event, watch: Callable[[], None]) -> None:
        with self._changed:
            self._line.append(mine)
            try:
                while True:
                    watch()
                    first = next((job for job in self._line if not job.is_set()), None)
                    if first is mine and not self._taken:
                        self._taken = True
                        return
                    self._changed.wait(LOOK_EVERY_S)
            finally:
                self._line.remove(mine)
                self._changed.notify_all()
