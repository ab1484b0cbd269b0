"""What the kinds of generator have in common while they learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import torch
from safetensors.torch import save_file

from podsum.models.checkpoint import ADAPTER

TARGET_TOKENS = 256


@dataclass(frozen=True, slots=True)
class Example:
    show: str
    prompt: str
    target: str


class Pupil(Protocol):
    model: torch.nn.Module

    def fits(self, prompt: str) -> bool: ...

    def loss(self, batch: Sequence[Example]) -> torch.Tensor: ...

    def save(self, folder: Path) -> str:
        """Write what was learned. Returns the name of the model below it."""


def save_adapter(weights: Mapping[str, torch.Tensor], base: str, folder: Path) -> str:
    """Returns `base` as a name that holds in any working directory."""
    save_file({name: w.detach().half().cpu() for name, w in weights.items()}, folder / ADAPTER)
    path = base.removeprefix("led:")
    return base.removesuffix(path) + str(Path(path).resolve()) if Path(path).is_dir() else base
