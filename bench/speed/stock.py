"""The baselines, as their libraries' own examples would have them written."""

import shutil
import time
from pathlib import Path

import av
import numpy as np
import opensmile
import torch
from faster_whisper import BatchedInferencePipeline, WhisperModel
from pydub import AudioSegment
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from podsum.episode import Episode
from podsum.listening import PASSAGE_MODEL
from podsum.models.hub import locate
from podsum.models.scorer import WEIGHTS, Scorer
from podsum.models.speech import converted
from podsum.recipe import BART, MPNET
from podsum.transcripts import read_transcript

RATE = 16_000


class Paper:
    """All of it in float32. Its time leaves out the trailer, which podsum's includes."""

    def __init__(self) -> None:
        self.smile = opensmile.Smile(
            opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals
        )
        self.encoder = SentenceTransformer(str(locate(MPNET)), device="cpu").float()
        self.fusion = Scorer(768, context=False)
        self.fusion.load_state_dict(load_file(locate("podsum:paper-scorer") / WEIGHTS))
        self.tokenizer = AutoTokenizer.from_pretrained(locate(BART))
        self.bart = AutoModelForSeq2SeqLM.from_pretrained(locate(BART), dtype=torch.float32)

    @torch.inference_mode()
    def run(self, episode: Episode, **generation: int) -> dict:
        marks = [time.perf_counter()]
        sound = decode(episode.audio).set_channels(1).set_frame_rate(RATE)
        signal = np.array(sound.get_array_of_samples(), np.float32) / 32_768
        marks.append(time.perf_counter())

        seconds = signal[: len(signal) // RATE * RATE].reshape(-1, RATE)
        frames = np.vstack([self.smile.process_signal(s, RATE).to_numpy() for s in seconds])
        marks.append(time.perf_counter())

        cues = read_transcript(Path(episode.transcript)).cues
        during = (frames[min(int(c.start), len(frames) - 1) : int(c.end) + 1] for c in cues)
        pooled = [np.hstack([f.mean(0), f.std(0), f.min(0), f.max(0)]) for f in during]
        embeddings = self.encoder.encode([cue.text for cue in cues], normalize_embeddings=True)
        scores = self.fusion.score(np.hstack([embeddings, pooled]))
        marks.append(time.perf_counter())

        text = " ".join(cues[index].text for index in sorted(np.argsort(-scores)[:50]))
        inputs = self.tokenizer(text, truncation=True, max_length=1024, return_tensors="pt")
        tokens = self.bart.generate(**inputs, num_beams=4, **generation)[0]
        marks.append(time.perf_counter())
        steps = zip(("decode", "frames", "score", "write"), np.diff(marks).tolist(), strict=True)
        return {
            "seconds": marks[-1] - marks[0],
            "timings": dict(steps),
            "decoder": "ffmpeg" if shutil.which("ffmpeg") else "PyAV",
            "summary": self.tokenizer.decode(tokens, skip_special_tokens=True),
        }


def decode(path: str) -> AudioSegment:
    """pydub needs the ffmpeg program. Without it, the same decoder fills the segment, sooner."""
    if shutil.which("ffmpeg"):
        return AudioSegment.from_file(path)
    with av.open(path) as file:
        stream = file.streams.audio[0]
        whole = av.AudioResampler("s16", stream.layout, stream.rate, frame_size=stream.rate)
        pieces = (piece for frame in file.decode(stream) for piece in whole.resample(frame))
        data = b"".join(piece.to_ndarray().tobytes() for piece in pieces)
        return AudioSegment(data, sample_width=2, frame_rate=stream.rate, channels=stream.channels)


def time_paper(warm_up: Episode, episode: Episode) -> dict:
    paper = Paper()
    paper.run(warm_up, min_length=0, max_length=8)
    return paper.run(episode)


def time_whisper(warm_up: Episode, episode: Episode) -> dict:
    """faster-whisper's batched pipeline: small, int8 and greedy, on every core."""
    folder = str(converted(PASSAGE_MODEL, "int8"))
    model = WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=torch.get_num_threads())
    batched = BatchedInferencePipeline(model)

    def transcribe(audio: str) -> str:
        return " ".join(segment.text for segment in batched.transcribe(audio, beam_size=1)[0])

    transcribe(warm_up.audio)
    started = time.perf_counter()
    text = transcribe(episode.audio)
    return {"seconds": time.perf_counter() - started, "text": text}
