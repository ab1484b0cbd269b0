"""A chat model with an adapter that has taught it to write descriptions.

The adapter is off while the model reads, and on while it writes. So learning never goes backwards
through a prompt, which is what lets a CPU tune a model of this size.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn.functional import linear
from transformers import AutoTokenizer

from podsum.models.chat import chat_prompt
from podsum.models.checkpoint import ADAPTER, read_card
from podsum.models.decoder import Decoder, Memory
from podsum.models.device import Device
from podsum.models.drafting import HEADLINE_MARK, Request, description_words
from podsum.models.guessing import guess
from podsum.models.hub import locate

SYSTEM = "Describe the podcast episode."
PROMPT_TOKENS = 1200  # reading takes as long as writing at about this length
CUE_TOKENS = 4  # the prompt's last ones, from which the adapter is on
USUAL_WORDS = f" talks with. They cover.{HEADLINE_MARK}"  # for guessing; they sway no draft


class LowRank(torch.nn.Module):
    def __init__(self, base: torch.nn.Module, down: torch.Tensor, up: torch.Tensor) -> None:
        super().__init__()
        self.base, self.on = base, True
        self.down, self.up = torch.nn.Parameter(down), torch.nn.Parameter(up)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = self.base(inputs)
        return outputs + linear(linear(inputs, self.down), self.up) if self.on else outputs


def base_and_adapter(name: str) -> tuple[str, dict[str, torch.Tensor]]:
    """A model without an adapter is its own base."""
    folder = locate(name)
    if not (folder / ADAPTER).exists():
        return name, {}
    return read_card(folder, "generator")["base"], load_file(folder / ADAPTER)


def adapt(
    decoder: Decoder, weights: Mapping[str, torch.Tensor], dtype: torch.dtype
) -> dict[str, LowRank]:
    """Put an adapter's `LAYER.down` and `LAYER.up` beside the layers that they name."""
    adapted = {}
    for layer in sorted({name.rpartition(".")[0] for name in weights}):
        pair = (weights[f"{layer}.{end}"].to(decoder.device.name, dtype) for end in ("down", "up"))
        adapted[layer] = LowRank(decoder.model.get_submodule(layer), *pair)
        decoder.model.set_submodule(layer, adapted[layer])
    return adapted


class Tuned:
    """Decodes greedily, so a draft is the same alone and in a batch."""

    keeps_wording = True

    def __init__(self, base: Path, adapter: Mapping[str, torch.Tensor], device: Device) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(base)
        self._decoder = Decoder(base, device)
        self._adapted = adapt(self._decoder, adapter, device.dtype).values()
        self._endings = [self.tokenizer.eos_token_id, self.tokens(HEADLINE_MARK)[0]]
        self._read: dict[tuple[str, int], tuple[Memory, list[int]]] = {}

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids)

    def fits(self, prompt: str) -> bool:
        return len(self.tokens(prompt)) <= PROMPT_TOKENS

    def read(self, prompt: str, room: int) -> tuple[Memory, list[int]]:
        """The memory of all but the prompt's cue, and the cue."""
        tokens = self.tokens(chat_prompt(self.tokenizer, SYSTEM, prompt))
        self._switch(on=False)
        memory = self._decoder.read(tokens[:-CUE_TOKENS], room + CUE_TOKENS)
        self._switch(on=True)
        return memory, tokens[-CUE_TOKENS:]

    @torch.inference_mode()
    def write(self, requests: Sequence[Request]) -> list[list[str]]:
        keys = [(request.prompt, request.max_tokens) for request in requests]
        # A second try at a prompt only rewinds its memory. The others' go before more are made.
        self._read = {key: self._read[key] for key in keys if key in self._read}
        distinct = list(dict.fromkeys(requests))
        if len(set(keys)) < len(distinct):  # two drafts cannot grow in one memory at once
            return [self.write([request])[0] for request in requests]
        self._read |= {key: self.read(*key) for key in keys if key not in self._read}
        drafts = self._decode(distinct)
        return [[self.tokenizer.decode(drafts[request]).strip()] for request in requests]

    def _decode(self, requests: Sequence[Request]) -> dict[Request, list[int]]:
        drafts, memories, sources, fed = {}, {}, {}, {}
        for request in requests:
            memory, cue = self._read[request.prompt, request.max_tokens]
            memory.length = memory.capacity - request.max_tokens - len(cue)
            drafts[request] = self.tokens(request.opening)[: request.max_tokens]
            memories[request], fed[request] = memory, cue + drafts[request]
            sources[request] = self.tokens(USUAL_WORDS + request.prompt)
        while fed:
            guesses = {
                r: guess(drafts[r], drafts[r][:-1] + sources[r])[: r.max_tokens - len(drafts[r])]
                for r in fed
            }
            scored = self._scores(
                [memories[r] for r in fed], list(fed.values()), list(guesses.values())
            )
            fed = {}
            for (request, guessed), rows in zip(guesses.items(), scored, strict=True):
                for right, scores in enumerate(rows):
                    if (token := self._choose(scores, drafts[request], request)) is None:
                        break
                    drafts[request].append(token)
                    if [token] != guessed[right : right + 1]:
                        memories[request].length -= len(guessed) - right
                        fed[request] = [token]
                        break
        return drafts

    def _scores(
        self, memories: list[Memory], known: list[list[int]], guessed: list[list[int]]
    ) -> Sequence[torch.Tensor]:
        """For each text, a row of scores after its known tokens and after each guessed one."""
        texts = [sure + unsure for sure, unsure in zip(known, guessed, strict=True)]
        states = self._decoder.extend(memories, texts).split(list(map(len, texts)))
        wanted = [own[len(sure) - 1 :] for own, sure in zip(states, known, strict=True)]
        return list(self._decoder.logits(torch.cat(wanted)).cpu().split(list(map(len, wanted))))

    def _choose(self, scores: torch.Tensor, draft: list[int], request: Request) -> int | None:
        """The next token, or None at the end. There is no end before the least words."""
        words = description_words(self.tokenizer.decode(draft))
        if words < request.min_words:
            scores[self._endings] = -torch.inf
        token = int(scores.argmax())
        is_full = words > request.max_words or len(draft) >= request.max_tokens
        return None if is_full or token == self.tokenizer.eos_token_id else token

    def _switch(self, on: bool) -> None:
        for layer in self._adapted:
            layer.on = on
