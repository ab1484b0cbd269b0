"""How many episodes may share one call of the models. This loads no model library."""

from collections.abc import Sequence

from podsum.recipe import Recipe
from podsum.staged import Staged

TOKENS_A_WORD = 4 / 3
LONGEST_BRIEF_TOKENS = 1300
ANSWER_TOKENS = 200
EPISODE_TOKENS = LONGEST_BRIEF_TOKENS + ANSWER_TOKENS
GPU_BUDGET = 16 * EPISODE_TOKENS


def token_budget(setting: int | None, device: str) -> int:
    """Unless told otherwise, a CPU takes one episode at a time, which keeps its memory small."""
    if setting is not None:
        return setting
    return GPU_BUDGET if device.startswith("cuda") else 0


def tokens_of(staged: Staged, recipe: Recipe) -> int:
    """About what the generator holds for an episode: what it reads, and what it writes."""
    spoken = TOKENS_A_WORD * sum(sentence.words for sentence in staged.sentences)
    most = recipe.top_sentences * spoken / len(staged.sentences) if recipe.top_sentences else None
    return round(min(spoken, most or LONGEST_BRIEF_TOKENS)) + ANSWER_TOKENS


def fits(tokens: Sequence[int], budget: int) -> bool:
    """Each episode of a batch is padded to the longest. One alone always fits."""
    return len(tokens) <= 1 or len(tokens) * max(tokens) <= budget


def is_full(tokens: Sequence[int], budget: int) -> bool:
    """Whether it is no use to wait for more."""
    return bool(tokens) and not fits([*tokens, 0], budget)
