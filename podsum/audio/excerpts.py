"""Where a voice is heard, packed into excerpts that fill Whisper's window."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from podsum.audio.cores import spread
from podsum.audio.recording import Recording, Samples
from podsum.audio.stretches import blocks, merge
from podsum.models.speech import RATE, WINDOW_S, Word
from podsum.spoken import Span

_BLOCK_S = 120
_SHORTEST_PAUSE_S = 0.1
_EARLY_S = 0.03  # of soft sound before a voice is noticed
_LATEST_S = 0.5  # by which the detector notices one
_KEPT_S = 0.3  # of the pause on each side of a voice; the rest of a long pause is left out
_FULL_S = 0.8 * WINDOW_S  # from here on, an excerpt ends at its longest pause
_SHORTEST_WORD_S = 0.02


def find_voice(recording: Recording, spans: Iterable[Span]) -> list[Span]:
    """The stretches of speech inside the spans, parted at every pause."""
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    options = VadOptions(min_silence_duration_ms=round(1000 * _SHORTEST_PAUSE_S), speech_pad_ms=0)

    def voice_in(block: Span) -> list[Span]:
        voiced = []
        from_s = max(0, block.start - 1)  # the detector needs a moment to settle
        sound = recording.read(Span(from_s, block.end), RATE)[0]
        reached_s = block.start
        for found in get_speech_timestamps(sound, options):
            start = max(block.start, from_s + _onset(sound, found["start"]) / RATE - _EARLY_S)
            start = max(start, reached_s + _SHORTEST_WORD_S * (reached_s > block.start))
            if (end := from_s + found["end"] / RATE) > start:
                voiced.append(Span(start, end))
                reached_s = end
        return voiced

    voiced = chain(*spread(voice_in, blocks(merge(spans), _BLOCK_S)))
    return [span for span in merge(voiced, gap_s=0.01) if span.seconds > _SHORTEST_PAUSE_S]


def _onset(sound: Samples, noticed: int) -> int:
    """The sample where the voice rose out of a pause. After music the detector is a word late."""
    step = RATE // 50
    steps = min(noticed // step, round(_LATEST_S * RATE) // step)
    before = np.square(sound[noticed - steps * step : noticed]).reshape(steps, step).mean(axis=1)
    quiet = np.flatnonzero(before < 0.01 * np.square(sound[noticed : noticed + RATE // 2]).mean())
    return noticed - (steps - 1 - int(quiet[-1])) * step if len(quiet) else noticed


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Stretches of speech, heard one after another with their long pauses shortened."""

    voiced: Sequence[Span]
    pieces: Sequence[Span]

    def read(self, recording: Recording) -> Samples:
        return np.concatenate([recording.read(piece, RATE)[0] for piece in self.pieces])

    def place(self, words: Sequence[Word]) -> list[Word]:
        """Move words from the excerpt's clock to the episode's, with edges on the real pauses.

        Whisper's times are some 0.2 s out and spread words over pauses. The detector's are sharp.
        """
        if not words:
            return []
        lengths = np.cumsum([0, *(piece.seconds for piece in self.pieces)])
        times = np.interp(
            [(word.start, word.end) for word in words],
            np.repeat(lengths, 2)[1:-1],
            [time for piece in self.pieces for time in (piece.start, piece.end)],
        )
        # Boundary i lies before word i. A pause goes to the nearest, or one with punctuation.
        opens, closes = np.append(times[0, 0], times[:, 1]), np.append(times[:, 0], times[-1, 1])
        marked = np.array([False, *(not word.text[-1].isalnum() for word in words)])
        cuts = [0]
        for before, after in pairwise(self.voiced):
            early, late = (before.end - closes).clip(0), (opens - after.start).clip(0)
            cost = (0.6 * early + late - 0.2 * marked)[cuts[-1] :]
            cuts.append(cuts[-1] + int(cost.argmin()))
        placed = []
        for span, (first, last) in zip(self.voiced, pairwise([*cuts, len(words)]), strict=True):
            edges = pairwise(_edges(times[first:last, 0].tolist(), span))
            for index, (start, end) in zip(range(first, last), edges, strict=False):
                own_end = float(times[index, 1])
                if marked[index + 1] and index + 1 < last and start < own_end < end:
                    end = (own_end + end) / 2  # a pause that the detector missed, as over music
                placed.append(Word(words[index].text, start, end))
        return placed


def _edges(starts: list[float], span: Span) -> list[float]:
    """Rising edges for words that fill the span, as near their own starts as can be."""
    step = min(_SHORTEST_WORD_S, span.seconds / max(1, len(starts)))
    edges = [span.start]
    for index, start in enumerate(starts[1:], 1):
        edges.append(min(max(start, edges[-1] + step), span.end - step * (len(starts) - index)))
    return [round(edge, 4) for edge in (*edges, span.end)]


def pack(voiced: Sequence[Span]) -> Iterator[Excerpt]:
    """Excerpts of at most one window that together hold every stretch once."""
    stretches = list(blocks(voiced, WINDOW_S - 2 * _KEPT_S))
    pauses = [math.inf, *(b.start - a.end for a, b in pairwise(stretches)), math.inf]
    padded = [
        Span(max(0, span.start - min(_KEPT_S, before / 2)), span.end + min(_KEPT_S, after / 2))
        for span, (before, after) in zip(stretches, pairwise(pauses), strict=False)
    ]
    filled = np.cumsum([0, *(span.seconds for span in padded)])
    first = 0
    while first < len(stretches):
        full, over = np.searchsorted(filled, filled[first] + np.array([_FULL_S, WINDOW_S + 1e-6]))
        last = max(range(min(full, over - 1), over), key=lambda cut: (pauses[cut], cut))
        yield Excerpt(stretches[first:last], merge(padded[first:last], gap_s=1e-6))
        first = last
