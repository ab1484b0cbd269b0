"""Computes eGeMAPSv02 functionals with openSMILE, which is the optional extra `smile`."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from podsum.audio.cores import spread
from podsum.audio.frames import FRAME_WIDTH, Frames
from podsum.audio.recording import Recording
from podsum.audio.stretches import merge
from podsum.spoken import Span

_RATE = 16_000
_BLOCK_S = 30  # a call costs as much as half a second of sound, and holds all of its block
_BEYOND_S = 0.2  # openSMILE ends a frame only once it has heard past it
_EVERY_SECOND = Path(__file__).with_name("every_second.conf.inc")


def compute_frames(recording: Recording, spans: Iterable[Span | None]) -> Frames | None:
    """A frame for each second of the episode that a span touches. None without the extra."""
    try:
        import opensmile
    except ImportError:
        return None

    smile = opensmile.Smile(
        opensmile.FeatureSet.eGeMAPSv02,
        opensmile.FeatureLevel.Functionals,
        options={"frameModeFunctionalsConf": str(_EVERY_SECOND)},
    )

    def functionals(seconds: range) -> NDArray[np.float32]:
        sound = recording.read(Span(seconds.start, seconds.stop + _BEYOND_S), _RATE)[0]
        sound = np.pad(sound, (0, round((len(seconds) + _BEYOND_S) * _RATE) - len(sound)))
        # The package casts to 16 bits unchecked, so full scale would wrap round.
        rows: NDArray[np.float32] = smile(sound.clip(-1, 32_767 / 32_768), _RATE)[0].T
        return rows[: len(seconds)]

    whole_seconds = merge(
        Span(math.floor(span.start), math.ceil(min(span.end, recording.seconds)))
        for span in spans
        if span and span.start < recording.seconds
    )
    blocks = [
        range(first, min(first + _BLOCK_S, int(span.end)))
        for span in whole_seconds
        for first in range(int(span.start), int(span.end), _BLOCK_S)
    ]
    rows = [np.zeros((0, FRAME_WIDTH), np.float32), *spread(functionals, blocks)]
    starts = np.array([second for block in blocks for second in block], np.float64)
    return Frames(starts, 1.0, np.concatenate(rows, dtype=np.float32))
