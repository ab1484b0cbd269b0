"""The episodes that are timed, built once from real recordings or from the demo episode."""

import gzip
import json
import math
import random
from dataclasses import dataclass, replace
from itertools import count, cycle, islice
from pathlib import Path

import av

from podsum.episode import Episode
from podsum.manifest import read_manifest
from podsum.spoken import Cue
from podsum.transcripts import read_transcript
from podsum.transcripts.writers import to_webvtt
from streams.demo import bundled_episode

RATE = 44_100
PACKET_S = 1152 / RATE
DENSE_WORDS = 12_000


@dataclass(frozen=True)
class Source:
    """A recording whose transcript is timed by sentence, and the script that was read."""

    episode: Episode
    script: str

    @property
    def seconds(self) -> float:
        with av.open(self.episode.audio) as file:
            return file.duration / av.time_base


def find_sources(data: Path | None) -> list[Source]:
    def spoken(episode: Episode) -> str:
        return " ".join(cue.text for cue in read_transcript(episode.transcript).cues)

    if data is None:
        return [Source(bundled_episode(), spoken(bundled_episode()))]
    return [
        Source(e.model_copy(update={"transcript": f"{e.transcript[:-4]}.whisper.vtt"}), spoken(e))
        for e in read_manifest(data / "audio" / "episodes.jsonl")
    ]


class Shelf:
    """`minutes` shortens the hour, for a trial of the bench itself."""

    def __init__(self, data: Path | None, folder: Path, minutes: float | None = None) -> None:
        self.data = data
        self.folder = folder.absolute() / ("real" if data else "demo")
        self.folder.mkdir(parents=True, exist_ok=True)
        self.sources = find_sources(data)
        whole_s = sum(source.seconds for source in self.sources)
        self.hour_s = 60 * minutes if minutes else whole_s * math.ceil(3600 / whole_s)
        words = " ".join(source.script for source in self.sources).split()
        self.script = " ".join(islice(cycle(words), round(len(words) * self.hour_s / whole_s)))

    def hours(self, count: int) -> Episode:
        return self.lasting(count * self.hour_s)

    def lasting(self, seconds: float, first: int = 0) -> Episode:
        """The sources from number `first` on, as one 44.1 kHz stereo MP3 that ends on a sentence.

        When they run out they come again in another order, with one word of each sentence changed,
        so that nothing which skips a repeated text can save time.
        """
        name = self.folder / f"{seconds:.0f}s-from-{first}"
        audio, transcript = name.with_suffix(".mp3"), name.with_suffix(".vtt")
        if not transcript.exists():
            with audio.open("wb") as file:
                cues = self._join(file, seconds, first)
            transcript.write_text(to_webvtt(cues), encoding="utf-8")
        facts = self.sources[first % len(self.sources)].episode
        paths = {"id": name.name, "audio": str(audio), "transcript": str(transcript)}
        return facts.model_copy(update=paths)

    def dense(self) -> Episode:
        """An hour of quick talk between several people. It has no audio."""
        path = self.folder / "dense.vtt"
        if not path.exists():
            cues, said = [], 0
            for speaker, text in self._talk():
                words = len(text.split())
                start, end = (3600 * n / DENSE_WORDS for n in (said, said + words))
                cues.append(Cue(text, start, end, speaker))
                if (said := said + words) >= DENSE_WORDS:
                    break
            path.write_text(to_webvtt(cues), encoding="utf-8")
        return Episode(id="dense", transcript=str(path))

    def _talk(self):
        if self.data:
            with gzip.open(self.data / "corpus/dev/changelog.jsonl.gz", "rt") as lines:
                for record in map(json.loads, lines):
                    yield from ((s["speaker"], s["text"]) for s in record["segments"])
        for _, cues in self._rounds(0):
            yield from ((cue.speaker, cue.text) for cue in cues)

    def _rounds(self, first: int):
        rng = random.Random(first)
        first %= len(self.sources)
        sources = self.sources[first:] + self.sources[:first]
        for round in count():
            for source in sources:
                cues = read_transcript(source.episode.transcript).cues
                yield source, [misheard(c, source.script, rng) for c in cues] if round else cues
            rng.shuffle(sources)

    def _join(self, file, seconds: float, first: int) -> list[Cue]:
        joined, at_s = [], 0.0
        for source, cues in self._rounds(first):
            # Encoding lengthens each source a little, so the last may run over.
            kept = [cue for cue in cues if at_s + cue.end <= 1.002 * seconds]
            until_s = math.inf if len(kept) == len(cues) else kept[-1].end + 0.3 if kept else 0
            joined += [replace(c, start=at_s + c.start, end=at_s + c.end) for c in kept]
            with av.open(str(self._stereo(source))) as part:
                for number, packet in enumerate(part.demux()):
                    if packet.size and number * PACKET_S < until_s:
                        file.write(packet)
                        at_s += PACKET_S
            if len(kept) < len(cues) or at_s >= seconds:
                break
        return joined

    def _stereo(self, source: Source) -> Path:
        """Bare MP3 frames at 128 kbit/s, as hosts get them, which can be joined as they are."""
        path = self.folder / f"{source.episode.id}.stereo.mp3"
        if not path.exists():
            partial = path.with_suffix(".partial")
            bare = {"write_xing": "0", "id3v2_version": "0"}
            with (
                av.open(source.episode.audio) as original,
                av.open(str(partial), "w", format="mp3", container_options=bare) as file,
            ):
                quick = {"compression_level": "9"}
                stream = file.add_stream(
                    "libmp3lame", RATE, quick, layout="stereo", bit_rate=128000
                )
                for frame in original.decode(audio=0):
                    frame.pts = None
                    file.mux(stream.encode(frame))
                file.mux(stream.encode(None))
            partial.replace(path)
        return path


def misheard(cue: Cue, script: str, rng: random.Random) -> Cue:
    """The cue with a word of the script put in the middle."""
    words = cue.text.split()
    words[len(words) // 2] = rng.choice([word for word in script.split() if word.isalpha()])
    return replace(cue, text=" ".join(words)) if len(words) > 2 else cue
