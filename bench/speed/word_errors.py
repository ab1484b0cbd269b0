"""Two transcripts' word errors, over the same words of the script."""

import re
from collections import Counter
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein


def words_of(text: str) -> list[str]:
    """Without case and punctuation, on which a script and a transcript may fairly differ."""
    return re.findall(r"\w+", re.sub(r"['’]|(?<=\d)[.,](?=\d)", "", text.casefold()))


def compare(script: str, sentences: Sequence[str], chosen: Sequence[int], other: str) -> dict:
    """The percentage of errors in the chosen sentences, and in the other transcript there."""
    written, picked = words_of(script), set(chosen)
    heard = [(word, at in picked) for at, text in enumerate(sentences) for word in words_of(text)]
    steps = Levenshtein.editops(written, [word for word, _ in heard])
    places = set()
    for step in steps.as_opcodes():
        for offset, place in enumerate(range(step.src_start, step.src_end)):
            # A word that was left out belongs to the sentences on both sides of the gap.
            at = step.dest_start + offset
            near = heard[at : at + 1]
            if step.tag == "delete":
                near = heard[max(step.dest_start - 1, 0) : step.dest_start + 1]
            if any(is_picked for _, is_picked in near):
                places.add(place)

    def percent(steps) -> float | None:
        errors = Counter(min(step.src_pos, len(written) - 1) for step in steps)
        return 100 * sum(errors[place] for place in places) / len(places) if places else None

    theirs = Levenshtein.editops(written, words_of(other))
    return {"words": len(places), "podsum": percent(steps), "baseline": percent(theirs)}
