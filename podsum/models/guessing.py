"""Guesses at a draft's next tokens, which the model then checks in one step.

On a CPU a step's time goes on fetching the weights, so it checks several tokens as quickly as it
writes one. A description copies its names and phrases, so many guesses are right.
"""

from collections.abc import Sequence

GUESSED_TOKENS = 4
MATCHED_TOKENS = 3


def guess(draft: Sequence[int], source: Sequence[int]) -> list[int]:
    """What follows in `source`, where the most of the draft's last tokens first stand."""
    best, place = 0, len(source)
    for at in range(1, len(source)):
        matched, most = 0, min(MATCHED_TOKENS, len(draft), at)
        while matched < most and source[at - 1 - matched] == draft[-1 - matched]:
            matched += 1
        if matched > best:
            best, place = matched, at
    return list(source[place : place + GUESSED_TOKENS])
