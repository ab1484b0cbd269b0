"""The paper's fusion network: a sentence's text and sound in, its worth for a summary out."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from podsum.audio.frames import POOLED_WIDTH
from podsum.features import CONTEXT, layout
from podsum.models.checkpoint import read_card
from podsum.models.device import Device
from podsum.models.encoder import Encoder
from podsum.models.hub import locate
from podsum.vectors import Vectors

WEIGHTS = "scorer.safetensors"


class Scorer(torch.nn.Module):
    """Seven ReLU layers, three as wide as the input and four as wide as the embedding."""

    sound_mean: torch.Tensor
    sound_scale: torch.Tensor

    def __init__(self, embedding_width: int, context: bool) -> None:
        super().__init__()
        self.context = context
        self.sound = slice(embedding_width, embedding_width + POOLED_WIDTH)
        inputs = self.sound.stop + (len(CONTEXT) if context else 0)
        widths = [inputs] * 4 + [embedding_width] * 4
        self.hidden = torch.nn.ModuleList(torch.nn.Linear(*pair) for pair in pairwise(widths))
        self.output = torch.nn.Linear(embedding_width, 1)
        self.register_buffer("sound_mean", torch.zeros(POOLED_WIDTH))
        self.register_buffer("sound_scale", torch.ones(POOLED_WIDTH))

    @property
    def acoustic_weights(self) -> torch.Tensor:
        return self.get_parameter("hidden.0.weight")[:, self.sound]

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        # A sentence without frames counts as sounding average.
        sound = ((rows[:, self.sound] - self.sound_mean) / self.sound_scale).nan_to_num(0.0)
        values = torch.cat(
            [rows[:, : self.sound.start], sound.clamp(-5, 5), rows[:, self.sound.stop :]], dim=1
        )
        for layer in self.hidden:
            values = torch.relu(layer(values))
        return torch.squeeze(self.output(values), 1)

    @torch.inference_mode()
    def score(self, rows: Vectors) -> Vectors:
        scores = self(torch.from_numpy(rows).to(self.sound_mean.device))
        return np.asarray(scores.cpu().numpy(), np.float32)

    def score_all(self, episodes: Sequence[Vectors]) -> list[Vectors]:
        """The rows of several episodes in one pass."""
        ends = np.cumsum([len(rows) for rows in episodes])
        return np.split(self.score(np.concatenate(episodes)), ends[:-1])

    def save_weights(self, folder: Path) -> None:
        """Half precision halves the file. The statistics of the sound would overflow it."""
        halved = {name: weight.detach().half() for name, weight in self.named_parameters()}
        save_file(halved | dict(self.named_buffers()), folder / WEIGHTS)

    @classmethod
    def load(cls, name: str, encoder: Encoder, context: bool, device: Device) -> Self:
        folder = locate(name)
        read_card(folder, "scorer", encoder=encoder.name, layout=layout(encoder.width, context))
        scorer = cls(encoder.width, context)
        scorer.load_state_dict(load_file(folder / WEIGHTS))
        return scorer.to(device.name).eval()
