"""Whisper on CTranslate2: the words in clips of at most 30 seconds, with their times."""

import hashlib
import math
import os
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from podsum.audio.cores import Done, Piece, spread
from podsum.errors import BadSetting
from podsum.models.device import Device
from podsum.models.hub import locate

RATE = 16_000
WINDOW_S = 30

_HOP = 160  # samples in a frame of the spectrogram
_MOST_TOKENS = 440  # the decoder has 448 places, and the prompt takes some
_TOKENS_A_SECOND = 15

# Cores that each decode a batch beat cores that share one, but each batch holds its own memory.
_MOST_WORKERS = 4

# Whisper's own signs of a loop, and of text that it made up.
_LOOP_COMPRESSION = 2.4
_NO_SPEECH = 0.6
_UNSURE_LOG_PROBABILITY = -1.0

_OPENERS = "\"'“‘¿¡([{«「『（"

Clip = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Word:
    """A heard word with its punctuation, and with the space before it if it has one."""

    text: str
    start: float
    end: float


class Speech:
    def __init__(self, name: str, device: Device) -> None:
        from faster_whisper import WhisperModel

        self.name = name
        self._on_gpu = device.is_cuda
        self._batch_size = 16 if device.is_cuda else 3
        threads = torch.get_num_threads()
        self._workers = 1 if device.is_cuda else min(threads, _MOST_WORKERS)
        precision = "float16" if device.is_cuda else "int8"
        kind, _, index = device.name.partition(":")
        self._whisper = WhisperModel(
            str(converted(name, precision)),
            device=kind,
            device_index=int(index or 0),
            compute_type=precision,
            cpu_threads=threads // self._workers,
            num_workers=self._workers,
        )
        torch.set_num_threads(
            threads
        )  # CTranslate2 has set the count of the OpenMP that they share

    def knows(self, language: str | None) -> bool:
        return language in self._whisper.supported_languages

    def language_of(self, clips: Sequence[Clip]) -> str:
        """The likeliest language over all the clips, each weighed by its length."""
        if not self._whisper.model.is_multilingual:
            return "en"
        votes: dict[str, float] = defaultdict(float)
        guesses = self.in_batches(
            lambda batch: self._whisper.model.detect_language(self._encode(batch, WINDOW_S)), clips
        )
        for clip, guess in zip(clips, guesses, strict=True):
            for token, probability in guess:
                votes[token.strip("<|>")] += probability * len(clip)
        return max(votes, key=votes.__getitem__)

    def in_batches(
        self, work: Callable[[Sequence[Piece]], list[Done]], pieces: Sequence[Piece]
    ) -> list[Done]:
        """Share out work that calls this model, with a result for each piece."""
        # Equal batches, and as many for each worker, so that they finish together.
        count = self._workers * math.ceil(len(pieces) / (self._workers * self._batch_size))
        cuts = sorted({len(pieces) * number // max(count, 1) for number in range(count + 1)})
        batches = (pieces[first:last] for first, last in pairwise(cuts))
        return list(chain(*spread(work, batches, self._workers)))

    def hear(self, clips: Sequence[Clip], language: str) -> list[list[Word]]:
        """Greedy transcripts of one batch."""
        tokenizer = self._tokenizer(language)
        encoded = self._encode(clips, WINDOW_S)
        texts = self._decode(encoded, clips, tokenizer, may_repeat=True)
        for index, tokens in enumerate(texts):
            if _loops(tokenizer.decode(tokens)):
                clip = clips[index : index + 1]
                alone = self._encode(clip, WINDOW_S)
                [texts[index]] = self._decode(alone, clip, tokenizer, may_repeat=False)
        pieces = self._whisper.find_alignment(
            tokenizer, texts, encoded, [len(clip) // _HOP for clip in clips]
        )
        return [_words(timed) for timed in pieces]

    def spell(self, clips: Sequence[Clip], language: str, window_s: int) -> list[str]:
        """Text without times, in a shorter window: much quicker than `hear`, and less exact."""
        if not clips:
            return []
        tokenizer = self._tokenizer(language)
        # With a short window Whisper misses the end of the speech, and starts again.
        texts = self._decode(self._encode(clips, window_s), clips, tokenizer, may_repeat=False)
        return [tokenizer.decode(tokens) for tokens in texts]

    def _tokenizer(self, language: str) -> Any:
        from faster_whisper.tokenizer import Tokenizer

        multilingual = self._whisper.model.is_multilingual
        return Tokenizer(self._whisper.hf_tokenizer, multilingual, "transcribe", language)

    def _encode(self, clips: Sequence[Clip], window_s: int) -> Any:
        from ctranslate2 import StorageView

        size = window_s * RATE
        padded = (np.pad(clip[:size], (0, max(0, size - len(clip)))) for clip in clips)
        spectra = [self._whisper.feature_extractor(clip)[:, : size // _HOP] for clip in padded]
        if self._on_gpu:
            return self._whisper.encode(np.stack(spectra))
        # On a CPU only the decoder gains from a batch. The encoder would just take more memory.
        encoded = [np.array(self._whisper.encode(spectrum)) for spectrum in spectra]
        return StorageView.from_array(np.concatenate(encoded))

    def _decode(
        self, encoded: Any, clips: Sequence[Clip], tokenizer: Any, *, may_repeat: bool
    ) -> list[list[int]]:
        most = min(_MOST_TOKENS, 8 + _TOKENS_A_SECOND * max(map(len, clips)) // RATE)
        results = self._whisper.model.generate(
            encoded,
            [[*tokenizer.sot_sequence, tokenizer.no_timestamps]] * len(clips),
            beam_size=1,
            max_length=2 * most,  # CTranslate2 keeps half for a prompt
            no_repeat_ngram_size=0 if may_repeat else 3,
            return_scores=True,
            return_no_speech_prob=True,
        )
        return [
            []
            if result.no_speech_prob > _NO_SPEECH and result.scores[0] < _UNSURE_LOG_PROBABILITY
            else [token for token in result.sequences_ids[0] if token < tokenizer.eot]
            for result in results
        ]


def _loops(text: str) -> bool:
    data = text.encode()
    return len(data) > _LOOP_COMPRESSION * len(zlib.compress(data))


def _words(pieces: Sequence[dict[str, Any]]) -> list[Word]:
    """Join punctuation to its word, but not its time: Whisper gives it the pause."""
    words: list[Word] = []
    opening = ""
    for piece in pieces:
        text = opening + piece["word"]
        opening = ""
        if any(map(str.isalnum, text)):
            words.append(Word(text, float(piece["start"]), float(piece["end"])))
        elif text.startswith(" ") and text.strip() in _OPENERS:
            opening = text
        elif words:
            words[-1] = Word(words[-1].text + text, words[-1].start, words[-1].end)
    return words


def converted(name: str, precision: str) -> Path:
    """The model as a CTranslate2 folder. One in transformers' format is converted once."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    source = locate(name).resolve()
    if not (source / "tokenizer.json").is_file():
        raise BadSetting(f"the speech model {name!r} has no tokenizer.json")
    if (source / "model.bin").is_file():
        return source
    weights = [_identity(file) for file in source.glob("*.safetensors")]
    if not weights:
        raise BadSetting(f"the speech model {name!r} is neither safetensors nor CTranslate2")
    key = hashlib.sha256(repr(sorted(weights)).encode()).hexdigest()[:16]
    cache = Path(os.environ.get("PODSUM_CACHE_DIR") or Path(HF_ASSETS_CACHE) / "podsum")
    folder = cache / f"{Path(name).name}-{precision}-{key}"
    try:
        if not folder.is_dir():
            _convert(source, folder, precision)
    except OSError as error:
        if not folder.is_dir():  # or else another process got there first
            raise BadSetting(
                f"cannot convert {name!r} into {cache}: {error}; set PODSUM_CACHE_DIR"
            ) from error
    return folder


def _identity(file: Path) -> tuple[str, int, int]:
    """The hub links to a file named by its content. An image keeps whole seconds at best."""
    facts = file.stat()
    return str(file.resolve()), facts.st_size, 0 if file.is_symlink() else int(facts.st_mtime)


def _convert(source: Path, folder: Path, precision: str) -> None:
    from ctranslate2.converters import TransformersConverter

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Path(scratch) / "model"
        converter = TransformersConverter(
            str(source), copy_files=["tokenizer.json", "preprocessor_config.json"]
        )
        converter.convert(str(partial), quantization=precision)
        partial.rename(folder)
