"""How a chat model learns to write descriptions."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn.functional import cross_entropy

from podsum.errors import BadSetting
from podsum.models.decoder import Decoder
from podsum.models.device import Device
from podsum.models.hub import locate
from podsum.models.tuned import Tuned, adapt, base_and_adapter
from podsum.training.pupil import TARGET_TOKENS, Example, save_adapter

# The keys and values that matter are the prompt's, which the adapter does not touch.
_ADAPTED = ("q_proj", "o_proj", "gate_proj", "up_proj", "down_proj")


class ChatPupil:
    """Prompts are read just as inference reads them. A second copy, in floats, learns to write.

    A `base` that has an adapter goes on learning in that adapter.
    """

    def __init__(self, base: str, rank: int | None, device: Device) -> None:
        if rank is None:
            raise BadSetting("a chat model learns only an adapter; drop --full, or change --base")
        self._base, weights = base_and_adapter(base)
        self._reader = Tuned(locate(self._base), {}, device)
        self._writer = Decoder(locate(self._base), device, exact=True)
        self.model: torch.nn.Module = self._writer.model
        self._adapted = adapt(self._writer, weights or self._blank(rank), torch.float32)

    def _blank(self, rank: int) -> dict[str, torch.Tensor]:
        weights = {}
        for name, layer in self.model.named_modules():
            if isinstance(layer, torch.nn.Linear) and name.endswith(_ADAPTED):
                weights[f"{name}.down"] = torch.randn(rank, layer.in_features)
                weights[f"{name}.down"] /= layer.in_features**0.5
                weights[f"{name}.up"] = torch.zeros(layer.out_features, rank)
        return weights

    def fits(self, prompt: str) -> bool:
        return self._reader.fits(prompt)

    def loss(self, batch: Sequence[Example]) -> torch.Tensor:
        device, end = self._writer.device, self._reader.tokenizer.eos_token_id
        memories, fed, wanted = [], [], []
        for example in batch:
            target = self._reader.tokens(example.target)[:TARGET_TOKENS]
            with torch.autocast(torch.device(device.name).type, enabled=False):
                memory, cue = self._reader.read(example.prompt, len(target))
            memories.append(memory)
            fed.append(cue + target)
            wanted += [-100] * (len(cue) - 1) + [*target, end]
        with torch.autocast(
            torch.device(device.name).type, device.dtype, enabled=device.dtype != torch.float32
        ):
            logits = self._writer.logits(self._writer.extend(memories, fed))
        return cross_entropy(logits, torch.tensor(wanted, device=device.name))

    def save(self, folder: Path) -> str:
        weights = {
            f"{name}.{end}": weight
            for name, layer in self._adapted.items()
            for end, weight in layer.named_parameters(recurse=False)
        }
        return save_adapter(weights, self._base, folder)
