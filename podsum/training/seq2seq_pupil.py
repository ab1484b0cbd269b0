"""How an encoder-decoder model learns to write descriptions."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file

from podsum.models.checkpoint import ADAPTER, read_card
from podsum.models.device import Device
from podsum.models.hub import locate
from podsum.models.seq2seq import encoder_inputs, fits, load_seq2seq
from podsum.training.pupil import TARGET_TOKENS, Example, save_adapter

_ADAPTED = r".*\.(q_proj|k_proj|v_proj|out_proj|query|key|value|output|fc1|fc2|q|k|v|o)"


class Seq2SeqPupil:
    """Learns a low-rank adapter on `base`, or without `rank` every weight."""

    def __init__(self, base: str, rank: int | None, device: Device) -> None:
        self._base, self._rank, self._device = base, rank, device
        frozen_half = rank and device.dtype == torch.bfloat16
        dtype = torch.bfloat16 if frozen_half else torch.float32
        self.model, self._tokenizer = load_seq2seq(base, dtype)
        if rank:
            _add_adapter(self.model, rank)
        if not device.is_cuda:  # on a CPU the fused kernel is the slower one
            self.model.set_attn_implementation("eager")
        self.model.to(device.name)

    def fits(self, prompt: str) -> bool:
        return fits(self.model, self._tokenizer, prompt)

    def loss(self, batch: Sequence[Example]) -> torch.Tensor:
        if len(batch) > 1 and not self._device.is_cuda:  # one at a time pads nothing
            return torch.stack([self.loss([example]) for example in batch]).mean()
        targets = self._tokenizer(
            text_target=[example.target for example in batch],
            return_tensors="pt",
            padding=True,
            truncation=True,
            max_length=TARGET_TOKENS,
        ).to(self._device.name)
        labels = targets.input_ids.masked_fill(targets.attention_mask == 0, -100)
        inputs = encoder_inputs(self.model, self._tokenizer, [e.prompt for e in batch])
        loss: torch.Tensor = self.model(**inputs, labels=labels, use_cache=False).loss
        return loss

    def save(self, folder: Path) -> str:
        """An adapter on an adapter takes that one in, so it outlives it."""
        if not self._rank:
            (folder / ADAPTER).unlink(missing_ok=True)
            self.model.save_pretrained(folder)
            self._tokenizer.save_pretrained(folder)
            return self._base
        weights, base = {}, self._base
        for name, module in self.model.named_modules():
            if isinstance(module, LoraLayer):
                up = module.lora_B["default"].weight * module.scaling["default"]
                weights[f"{name}.up"] = up.cpu()
                weights[f"{name}.down"] = module.lora_A["default"].weight.cpu()
        below = locate(base.removeprefix("led:"))
        if (below / ADAPTER).exists():
            for name, weight in load_file(below / ADAPTER).items():
                own = [weights[name]] if name in weights else []
                weights[name] = torch.cat([weight, *own], dim=int(name.endswith(".up")))
            base = read_card(below, "generator")["base"]
        return save_adapter(weights, base, folder)


def _add_adapter(model: Any, rank: int) -> None:
    """Adapt the decoder and the encoder's upper half, which halves the cost of going backwards."""
    layers = [
        name
        for name, module in model.named_modules()
        if isinstance(module, torch.nn.Linear) and re.fullmatch(_ADAPTED, name)
    ]
    encoder = [name for name in layers if "encoder." in name and "decoder." not in name]
    adapted = [name for name in layers if name not in encoder[: len(encoder) // 2]]
    get_peft_model(model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=adapted))
    for module in model.modules():  # drawing its masks takes a CPU longer than the layers do
        if isinstance(getattr(module, "dropout", None), float):
            module.dropout = 0.0
        if isinstance(getattr(module, "activation_dropout", None), float):
            module.activation_dropout = 0.0
