"""Speech recognition: a quick draft of a whole episode, or a close hearing of a few spans."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from podsum.audio.cores import reusing_memory
from podsum.audio.excerpts import Excerpt, find_voice, pack
from podsum.audio.recording import Recording
from podsum.models.speech import Speech, Word
from podsum.spoken import Cue, Span, Transcript

if TYPE_CHECKING:
    from podsum.models.library import Models

DRAFT_MODEL = "openai/whisper-tiny"
FOREIGN_DRAFT_MODEL = "openai/whisper-base"  # tiny is too poor outside English
PASSAGE_MODEL = "openai/whisper-small"

_LANGUAGE_SAMPLES = 5


def draft_model(language: str | None) -> str:
    """The model that hears whole episodes in this language."""
    return DRAFT_MODEL if language == "en" else FOREIGN_DRAFT_MODEL


def transcribe(recording: Recording, language: str | None, models: "Models") -> Transcript:
    """The whole episode, a cue for each word. Silence or music alone gives no cues."""
    excerpts = list(pack(find_voice(recording, [Span(0, recording.seconds)])))
    if not excerpts:
        return Transcript((), language, "asr")
    spoken = _language(recording, excerpts, language, models)
    words = _hear(recording, excerpts, spoken, models.speech(draft_model(spoken)))
    return Transcript(tuple(_cues(words)), language or spoken, "asr")


def listen(
    recording: Recording, spans: Iterable[Span], language: str, model: str, models: "Models"
) -> list[Word]:
    """The words spoken in the spans, in order."""
    excerpts = list(pack(find_voice(recording, spans)))
    if not excerpts:
        return []
    spoken = _language(recording, excerpts, language, models)
    return _hear(recording, excerpts, spoken, models.speech(model))


def _language(
    recording: Recording, excerpts: Sequence[Excerpt], given: str | None, models: "Models"
) -> str:
    """The given language if Whisper knows its code, or else the one heard across the excerpts.

    An episode's opening is often a jingle or an advert in another language.
    """
    speech = models.speech(DRAFT_MODEL)
    if given and speech.knows(given):
        return given
    count = min(_LANGUAGE_SAMPLES, len(excerpts))
    chosen = (excerpts[int((index + 0.5) * len(excerpts) / count)] for index in range(count))
    with reusing_memory():
        return speech.language_of([excerpt.read(recording) for excerpt in chosen])


def _hear(
    recording: Recording, excerpts: Sequence[Excerpt], language: str, speech: Speech
) -> list[Word]:
    def words_in(batch: Sequence[Excerpt]) -> list[list[Word]]:
        heard = speech.hear([excerpt.read(recording) for excerpt in batch], language)
        return [excerpt.place(words) for excerpt, words in zip(batch, heard, strict=True)]

    with reusing_memory():
        return list(chain(*speech.in_batches(words_in, excerpts)))


def _cues(words: Iterable[Word]) -> list[Cue]:
    """A cue for each word, or each phrase where the script has no spaces."""
    joined: list[Word] = []
    for word in words:
        last = joined[-1] if joined else None
        if last and word.text[0] != " " and last.text[-1].isalnum() and last.end == word.start:
            joined[-1] = Word(last.text + word.text, last.start, word.end)
        else:
            joined.append(word)
    return [Cue(word.text.strip(), word.start, word.end) for word in joined]
