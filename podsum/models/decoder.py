"""A causal language model that reads each prompt once, and then extends several texts together."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from transformers import AttentionInterface, AutoModelForCausalLM

from podsum.errors import BadSetting
from podsum.models.device import Device
from podsum.models.int8 import quantize

ATTENTION = "podsum_memories"
FAMILIES = ("llama", "qwen2", "qwen3", "smollm3")  # all layers attend to the whole text
FEW_TOKENS = 16
CPU_CHUNK = 256  # tokens whose activations stay in the processor's cache


@dataclass(slots=True)
class Memory:
    """One text's keys and values by layer, with room for `capacity` tokens."""

    capacity: int
    length: int = 0
    layers: dict[int, tuple[torch.Tensor, torch.Tensor]] = field(default_factory=dict)

    def remember(self, layer: int, key: torch.Tensor, value: torch.Tensor) -> None:
        """Takes the new tokens as (heads, tokens, width)."""
        heads, new, width = key.shape
        if layer not in self.layers:
            shape = (heads, self.capacity, width)
            self.layers[layer] = key.new_zeros(shape), value.new_zeros(shape)
        for kept, added in zip(self.layers[layer], (key, value), strict=True):
            kept[:, self.length : self.length + new] = added

    def attend(self, layer: int, query: torch.Tensor, scale: float) -> torch.Tensor:
        """Let the tokens that were last remembered see all before them."""
        heads, new, width = query.shape
        end = self.length + new
        keys, values = self.layers[layer]
        # On a CPU, plain products beat the fused kernel several times over. A few tokens take the
        # whole buffers, since a slice is copied; many take few heads at a time, to stay in cache.
        few = new < FEW_TOKENS
        seen = self.capacity if few else end
        together = len(keys) if few or query.is_cuda else 4
        ahead = query.new_full((new, seen - self.length), -torch.inf).triu_(1)
        ahead = ahead.repeat(heads // len(keys), 1)
        query = (query * scale).reshape(len(keys), -1, width)
        outputs = []
        for at in range(0, len(keys), together):
            scores = query[at : at + together] @ keys[at : at + together, :seen].mT
            scores[..., self.length :] += ahead
            outputs.append(scores.softmax(-1) @ values[at : at + together, :seen])
        return torch.cat(outputs).view(heads, new, width)


class _Remembered(Exception):
    """Ends a reading at the last layer's keys and values, since nothing uses what would follow."""


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    _mask: None,
    *,
    scaling: float,
    memories: Sequence[Memory],
    counts: list[int],
    last_layer: int | None,
    **_options: Any,
) -> tuple[torch.Tensor, None]:
    """The texts' new tokens come end to end in one row, so nothing is padded."""
    queries, keys, values = (t[0].to(value.dtype).split(counts, 1) for t in (query, key, value))
    for memory, *own in zip(memories, keys, values, strict=True):
        memory.remember(module.layer_idx, *own)
    if module.layer_idx == last_layer:
        raise _Remembered
    outputs = [
        memory.attend(module.layer_idx, own, scaling)
        for memory, own in zip(memories, queries, strict=True)
    ]
    return torch.cat(outputs, 1).transpose(0, 1)[None], None


class Decoder:
    """`exact` keeps the weights in floating point on a CPU too, as learning needs them."""

    def __init__(self, folder: Path, device: Device, exact: bool = False) -> None:
        AttentionInterface.register(ATTENTION, _attend)
        self.device = device
        self.model = AutoModelForCausalLM.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False
        )
        if self.model.config.model_type not in FAMILIES:
            raise BadSetting(f"an adapter needs a model of the families {', '.join(FAMILIES)}")
        self.model.set_attn_implementation(ATTENTION)
        self.model.requires_grad_(False)
        if not (exact or device.is_cuda):
            quantize(self.model, folder, device.dtype)
        for module in self.model.modules():  # buffers keep their precision, as positions need it
            if not isinstance(module, torch.nn.Embedding):
                for weight in module.parameters(recurse=False):
                    weight.data = weight.data.to(device.dtype)
        self.model.to(device.name)

    @torch.no_grad()
    def read(self, tokens: Sequence[int], room: int) -> Memory:
        """The memory of a prompt, with `room` for that many tokens more."""
        memory = Memory(len(tokens) + room)
        chunk = len(tokens) if self.device.is_cuda else CPU_CHUNK
        for piece in (tokens[at : at + chunk] for at in range(0, len(tokens), chunk)):
            with suppress(_Remembered):
                self._run([memory], [piece], self.model.config.num_hidden_layers - 1)
            memory.length += len(piece)
        return memory

    def extend(self, memories: Sequence[Memory], texts: Sequence[Sequence[int]]) -> torch.Tensor:
        """Append tokens to each memory. Gives the last layer's state for all of them, in order."""
        states = self._run(memories, texts)
        for memory, tokens in zip(memories, texts, strict=True):
            memory.length += len(tokens)
        return states

    def _run(
        self,
        memories: Sequence[Memory],
        texts: Sequence[Sequence[int]],
        last_layer: int | None = None,
    ) -> torch.Tensor:
        counts = [len(tokens) for tokens in texts]
        places = [m.length + at for m, n in zip(memories, counts, strict=True) for at in range(n)]
        row = torch.tensor([[t for tokens in texts for t in tokens]], device=self.device.name)
        states: torch.Tensor = self.model.model(
            inputs_embeds=self.model.get_input_embeddings()(row).to(self.device.dtype),
            position_ids=torch.tensor([places], device=self.device.name),
            use_cache=False,
            memories=memories,
            counts=counts,
            last_layer=last_layer,
        ).last_hidden_state[0]
        return states

    def logits(self, states: torch.Tensor) -> torch.Tensor:
        scores: torch.Tensor = self.model.lm_head(states).float()
        return scores
