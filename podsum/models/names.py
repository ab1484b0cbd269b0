"""Finds the names of people in English text."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from transformers import pipeline

from podsum.models.device import Device
from podsum.models.hub import locate
from podsum.models.int8 import quantize

MODEL = "dslim/bert-base-NER"


class NameTagger:
    def __init__(self, device: Device) -> None:
        folder = locate(MODEL)
        self._tag = pipeline(
            "token-classification",
            model=str(folder),
            device=device.name,
            dtype=device.dtype if device.is_cuda else torch.float32,
            aggregation_strategy="first",
            stride=16,
        )
        if not device.is_cuda:
            quantize(self._tag.model, folder, torch.float32)

    def people_in(self, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
        """For each text, the first and last character offset of each name."""
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        tagged = self._tag([texts[index] for index in order], batch_size=8) if texts else []
        found = {
            index: _joined(texts[index], [e for e in entities if e["entity_group"] == "PER"])
            for index, entities in zip(order, tagged, strict=True)
        }
        return [found[index] for index in range(len(texts))]


def _joined(text: str, entities: Sequence[dict[str, Any]]) -> list[tuple[int, int]]:
    """The model often breaks a name at a hyphen or an apostrophe."""
    names: list[tuple[int, int]] = []
    for entity in entities:
        start, end = entity["start"], entity["end"]
        if names and re.fullmatch(r"[-'’ ]?", text[names[-1][1] : start]):
            start = names.pop()[0]
        names.append((start, end))
    return names
