"""Work on pieces of a recording, shared among the processor's cores."""

import ctypes
import platform
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

from podsum.resources import release_memory

Piece = TypeVar("Piece")
Done = TypeVar("Done")

# The numbers of glibc's settings, from malloc.h.
_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -2, -3, -4
_KEEPING = {_MMAP_MAX: 0, _TOP_PAD: 64 << 20}
# The defaults, with the thresholds where glibc moves them in a program that frees large arrays.
_USUAL = {
    _MMAP_MAX: 65536,
    _TOP_PAD: 128 << 10,
    _MMAP_THRESHOLD: 32 << 20,
    _TRIM_THRESHOLD: 64 << 20,
}


def spread(
    work: Callable[[Piece], Done], pieces: Iterable[Piece], threads: int | None = None
) -> list[Done]:
    """`work` on each piece, in order. It gains only where `work` leaves the interpreter."""
    with ThreadPoolExecutor(threads or torch.get_num_threads()) as pool:
        return list(pool.map(work, pieces))


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Have glibc keep large freed blocks for a while.

    Each layer of Whisper takes and frees tens of megabytes. To get them from the kernel again,
    page by page, takes longer than the layer's arithmetic.
    """
    _set_malloc(_KEEPING)
    try:
        yield
    finally:
        _set_malloc(_USUAL)
        release_memory()


def _set_malloc(settings: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        for setting, value in settings.items():
            ctypes.CDLL(None).mallopt(setting, value)
