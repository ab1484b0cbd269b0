"""The `podsum.json` in every folder that `podsum train` writes: what it is and what it fits."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from podsum.errors import BadSetting

CARD = "podsum.json"
ADAPTER = "adapter.safetensors"
FORMAT = 1


def write_card(folder: Path, kind: str, facts: Mapping[str, object]) -> None:
    """Call this last: the card marks the folder as complete."""
    card = {"format": FORMAT, "kind": kind, **facts}
    (folder / CARD).write_text(json.dumps(card, indent=2) + "\n", encoding="utf-8")


def read_card(folder: Path, kind: str, **expected: object) -> dict[str, Any]:
    """Read the card, and refuse a checkpoint that differs from `expected`."""
    try:
        card: dict[str, Any] = json.loads((folder / CARD).read_bytes())
    except (OSError, ValueError) as error:
        raise BadSetting(f"{folder} is not a finished {kind} checkpoint: {error}") from error
    for key, value in {"format": FORMAT, "kind": kind, **expected}.items():
        if card.get(key) != value:
            raise BadSetting(
                f"the checkpoint {folder} has {key} {card.get(key)!r} where {value!r} is needed;"
                " name another in the recipe, or train it again"
            )
    return card
