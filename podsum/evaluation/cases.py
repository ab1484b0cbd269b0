"""The episodes that are measured."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from podsum.catalogue import Entry
from podsum.errors import BadEpisode, NothingToSummarize
from podsum.evaluation.cache import Cache, digest, file_digest
from podsum.manifest import SOURCES
from podsum.spoken import Cue, Transcript


@dataclass(frozen=True)
class Case:
    """An entry with the one transcript that every system is given, or why there is none."""

    entry: Entry
    transcript: Transcript
    failure: str | None = None

    @cached_property
    def content(self) -> str:
        """A hash of the text that a system may see."""
        episode = self.entry.episode
        return digest(episode.show, episode.title, [astuple(c) for c in self.transcript.cues])

    @cached_property
    def sound(self) -> tuple[str | None, str | None]:
        """Hashes of the audio and of the frames."""
        return file_digest(self.entry.episode.audio), file_digest(self.entry.episode.frames)


def sample(entries: Iterable[Entry], per_show: int | None, skip: int = 0) -> list[Entry]:
    """Each show's episodes with the lowest SHA-256 of their id, so larger samples hold smaller."""
    shows = defaultdict(list)
    for entry in sorted(entries, key=lambda e: hashlib.sha256(e.episode.id.encode()).hexdigest()):
        shows[entry.show].append(entry)
    return [entry for show in sorted(shows) for entry in shows[show][skip:][:per_show]]


def open_case(entry: Entry, cache: Cache, device: str = "auto") -> Case:
    try:
        transcript = _transcript(entry, cache, device)
    except (BadEpisode, NothingToSummarize) as error:
        return Case(entry, Transcript(()), str(error))
    spoken = any(cue.text.strip() for cue in transcript.cues)
    return Case(entry, transcript, None if spoken else "the transcript has no words")


def _transcript(entry: Entry, cache: Cache, device: str) -> Transcript:
    episode = entry.episode
    for field in SOURCES:
        if "://" in (getattr(episode, field) or ""):
            raise BadEpisode(f"the {field} is a URL; download it, and name the file")
    if entry.transcript is not None:
        return entry.transcript
    if episode.transcript:
        from podsum.transcripts import read_transcript

        return read_transcript(Path(episode.transcript))
    key = digest("transcript", file_digest(episode.audio), episode.language)
    if (heard := cache.get(key, Transcript)) is None:
        from podsum.models.library import Models
        from podsum.staging import obtain_transcript

        cache.put(key, heard := obtain_transcript(episode, Models(device)))
    return heard


def turns(cues: Iterable[Cue], words: int | None = None) -> Iterator[str]:
    """`Speaker: text` for each turn, as far as the given number of spoken words."""
    for speaker, turn in groupby(cues, key=lambda cue: cue.speaker):
        spoken = [word for cue in turn for word in cue.text.split()][:words]
        if spoken:
            yield (f"{speaker}: " if speaker else "") + " ".join(spoken)
        if words is not None and not (words := words - len(spoken)):
            return
