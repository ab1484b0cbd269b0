"""A quick hearing of a passage's two ends, to tell whether its stated times are true."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import compress

import numpy as np

from podsum.audio.matching import letters
from podsum.audio.recording import Recording
from podsum.models.speech import RATE, Speech
from podsum.spoken import Span

_HEARD_S = 3.5
_OUTSIDE_S = 0.2
_WINDOW_S = 8

_COMPARED_LETTERS = 30
_RUN = 4  # equal letters in a row that are unlikely by chance
_EDGE_LETTERS = 6  # about a word: how far the heard text may begin from the written


def on_time(
    recording: Recording, passages: Sequence[tuple[str, Span]], language: str, speech: Speech
) -> list[bool]:
    """For each text, whether its first and last words are spoken at the edges of its span."""

    def verdicts(batch: Sequence[tuple[str, Span]]) -> list[bool]:
        clips = [recording.read(edge, RATE)[0] for _, span in batch for edge in _edges(span)]
        sounding = [np.count_nonzero(clip) >= RATE // 10 for clip in clips]
        texts = iter(speech.spell(list(compress(clips, sounding)), language, _WINDOW_S))
        heard = [letters(next(texts)) if sounds else "" for sounds in sounding]
        return [
            _begins(written, head) and _begins(written[::-1], tail[::-1])
            for (text, _), head, tail in zip(batch, heard[::2], heard[1::2], strict=True)
            for written in [letters(text)]
        ]

    return speech.in_batches(verdicts, passages)


def _edges(span: Span) -> tuple[Span, Span]:
    start, end = max(0, span.start - _OUTSIDE_S), span.end + _OUTSIDE_S
    return Span(start, min(end, start + _HEARD_S)), Span(max(start, end - _HEARD_S), end)


def _begins(written: str, heard: str) -> bool:
    heard = heard[: min(_COMPARED_LETTERS, len(written) + _EDGE_LETTERS)]
    written = written[: len(heard) + _EDGE_LETTERS]
    blocks = SequenceMatcher(None, written, heard, autojunk=False).get_matching_blocks()
    runs = [block for block in blocks if block.size >= _RUN]
    agreed = sum(run.size for run in runs) >= 0.4 * min(len(written), len(heard))
    return bool(runs) and agreed and abs(runs[0].a - runs[0].b) <= _EDGE_LETTERS
