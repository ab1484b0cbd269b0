"""Generation with an encoder-decoder model: BART, LED, T5, or an adapter on one of them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import torch
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, LogitsProcessor

from podsum.models.checkpoint import ADAPTER, read_card
from podsum.models.device import Device
from podsum.models.drafting import HEADLINE_MARK, Request, description_words
from podsum.models.hub import locate
from podsum.models.led import led_from_bart

BEAMS = 3
PASSAGE_TOKENS = 896  # more passages cost time, and a small model makes no use of them


def load_seq2seq(name: str, dtype: torch.dtype) -> tuple[Any, Any]:
    """The model and its tokenizer. `led:NAME` converts a BART model; an adapter is merged in."""
    folder = locate(name.removeprefix("led:"))
    if (folder / ADAPTER).exists():
        card = read_card(folder, "generator")
        model, tokenizer = load_seq2seq(card["base"], dtype)
        _merge(model, load_file(folder / ADAPTER))
        return model, tokenizer
    if name.startswith("led:"):
        model = led_from_bart(folder, dtype)
    else:
        model = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=dtype, use_safetensors=True)
    return model.eval(), AutoTokenizer.from_pretrained(folder)


@torch.no_grad()
def _merge(model: Any, adapter: dict[str, torch.Tensor]) -> None:
    for layer in {name.rpartition(".")[0] for name in adapter}:
        weight = model.get_submodule(layer).weight
        weight.copy_(
            weight.float().addmm(adapter[f"{layer}.up"].float(), adapter[f"{layer}.down"].float())
        )


def input_tokens(model: Any, tokenizer: Any) -> int:
    """How many tokens the encoder takes."""
    for name in ("max_encoder_position_embeddings", "max_position_embeddings"):
        if hasattr(model.config, name):
            return int(getattr(model.config, name))
    return min(int(tokenizer.model_max_length), 2048)


def fits(model: Any, tokenizer: Any, prompt: str) -> bool:
    tokens = len(tokenizer(prompt, split_special_tokens=True).input_ids)
    return tokens <= min(input_tokens(model, tokenizer), PASSAGE_TOKENS)


def encoder_inputs(model: Any, tokenizer: Any, prompts: list[str]) -> dict[str, torch.Tensor]:
    limit = input_tokens(model, tokenizer)
    inputs = dict(
        tokenizer(
            prompts,
            return_tensors="pt",
            padding=True,
            truncation=True,
            max_length=limit,
            split_special_tokens=True,
        ).to(model.device)
    )
    if model.config.model_type == "led":  # the first token sees the whole input
        inputs["global_attention_mask"] = torch.zeros_like(inputs["input_ids"])
        inputs["global_attention_mask"][:, 0] = 1
    return inputs


class Seq2Seq:
    keeps_wording = False

    def __init__(self, name: str, device: Device) -> None:
        model, self._tokenizer = load_seq2seq(name, device.dtype)
        self._model = model.to(device.name)

    def fits(self, prompt: str) -> bool:
        return fits(self._model, self._tokenizer, prompt)

    def write(self, requests: Sequence[Request]) -> list[list[str]]:
        """Requests that differ only in their prompts share one call."""
        drafts: list[list[str]] = []
        for terms, group in groupby(requests, lambda request: replace(request, prompt="")):
            texts = self._generate([request.prompt for request in group], terms)
            drafts += [texts[at : at + BEAMS] for at in range(0, len(texts), BEAMS)]
        return drafts

    @torch.inference_mode()
    def _generate(self, prompts: list[str], terms: Request) -> list[str]:
        start = self._model.generation_config.decoder_start_token_id
        given = self._tokenizer(text_target=terms.opening).input_ids[:-1]  # without its end mark
        starts = torch.tensor([[start, *given]] * len(prompts), device=self._model.device)
        drafts = self._model.generate(
            **encoder_inputs(self._model, self._tokenizer, prompts),
            decoder_input_ids=starts,
            num_beams=BEAMS,
            num_return_sequences=BEAMS,
            do_sample=False,
            early_stopping=True,
            length_penalty=1.0,
            no_repeat_ngram_size=4,
            min_length=0,
            max_length=terms.max_tokens,
            logits_processor=[_WordRange(self._tokenizer, terms.min_words, terms.max_words)],
        )
        texts = self._tokenizer.batch_decode(drafts, skip_special_tokens=True)
        return [text.strip() for text in texts]


class _WordRange(LogitsProcessor):  # type: ignore[misc]
    """Counts words, not tokens: no end before the least, and nothing but an end past the most."""

    def __init__(self, tokenizer: Any, min_words: int, max_words: int) -> None:
        self._tokenizer = tokenizer
        self._words = range(min_words, max_words + 1)
        headline = tokenizer(HEADLINE_MARK.rstrip(), add_special_tokens=False).input_ids[0]
        self._endings = [tokenizer.eos_token_id, headline]

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        scores = scores.clone()
        for row, text in enumerate(
            self._tokenizer.batch_decode(input_ids, skip_special_tokens=True)
        ):
            words = description_words(text)
            if words < self._words.start:
                scores[row, self._endings] = -torch.inf
            elif words >= self._words.stop:
                scores[row] = -torch.inf
                scores[row, self._tokenizer.eos_token_id] = 0
        return scores
