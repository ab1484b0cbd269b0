"""Fine-tunes a sequence-to-sequence model on the very input that a recipe will give it."""

import logging
import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file

from podsum.briefing import brief
from podsum.catalogue import Entry
from podsum.errors import BadEpisode, BadSetting, NothingToSummarize
from podsum.manifest import read_records
from podsum.models.checkpoint import read_card, write_card
from podsum.models.hub import locate
from podsum.models.library import Models
from podsum.models.seq2seq import ADAPTER, HEADLINE_MARK, encoder_inputs, fits, load_seq2seq
from podsum.progress import track
from podsum.reading import read
from podsum.recipe import Recipe
from podsum.staging import stage
from podsum.terms import Terms
from podsum.training.loop import Schedule, fit, split_by_show

log = logging.getLogger(__name__)

TARGET_TOKENS = 256
UNTITLED_SHARE = 0.2
_ADAPTED = r".*\.(q_proj|k_proj|v_proj|out_proj|query|key|value|output|fc1|fc2|q|k|v|o)"


@dataclass(frozen=True, slots=True)
class Example:
    show: str
    prompt: str
    target: str


def labelled(entries: Sequence[Entry], folder: Path) -> Iterable[tuple[Entry, str]]:
    """The entries that have a label in the folder, with it in place of their description."""
    targets = {
        record.get("id"): HEADLINE_MARK.join(
            str(record[key]) for key in ("description", "headline") if record.get(key)
        )
        for file in sorted(folder.glob("*.jsonl"))
        for _, record in read_records(file)
    }
    pairs = [(e, target) for e in entries if (target := targets.get(e.episode.id))]
    return track(pairs, "Preparing episodes")


def train_generator(
    pairs: Iterable[tuple[Entry, str]],
    recipe: Recipe,
    base: str,
    rank: int | None,
    models: Models,
    folder: Path,
    schedule: Schedule,
    held_out_share: float,
) -> dict[str, object]:
    """Write a low-rank adapter on `base`, or without `rank` the whole model. Returns the card."""
    device = models.device
    frozen_half = rank and device.dtype == torch.bfloat16
    model, tokenizer = load_seq2seq(base, torch.bfloat16 if frozen_half else torch.float32)
    examples = _prepare(pairs, recipe, models, model, tokenizer, schedule.seed)
    train, held_out = split_by_show(examples, lambda e: e.show, held_out_share, schedule.seed)
    torch.manual_seed(schedule.seed)
    if rank:
        _add_adapter(model, rank)
    if not device.is_cuda:
        model.set_attn_implementation("eager")  # on a CPU the fused kernel is the slower one
    model.to(device.name)

    def loss_of(batch: Sequence[Example]) -> torch.Tensor:
        targets = tokenizer(
            text_target=[example.target for example in batch],
            return_tensors="pt",
            padding=True,
            truncation=True,
            max_length=TARGET_TOKENS,
        ).to(device.name)
        labels = targets.input_ids.masked_fill(targets.attention_mask == 0, -100)
        inputs = encoder_inputs(model, tokenizer, [example.prompt for example in batch])
        loss: torch.Tensor = model(**inputs, labels=labels, use_cache=False).loss
        return loss

    def batch_loss(indices: list[int]) -> torch.Tensor:
        batch = [train[index] for index in indices]
        if device.is_cuda:
            return loss_of(batch)
        return torch.stack([loss_of([example]) for example in batch]).mean()  # pads nothing

    @torch.no_grad()
    def held_out_loss() -> float | None:
        model.eval()
        return (
            round(sum(loss_of([e]).item() for e in held_out) / len(held_out), 4)
            if held_out
            else None
        )

    before = held_out_loss()
    fit(model, len(train), batch_loss, schedule, device, folder, repr((base, rank, train)))
    card: dict[str, object] = {
        "base": base,
        "encoder": recipe.encoder,
        "reads": recipe.generator_reads,
        "episodes": len(train),
        "epochs": schedule.epochs,
        "held_out_episodes": len(held_out),
        "held_out_loss": {"before": before, "after": held_out_loss()},
    }
    (folder / ADAPTER).unlink(missing_ok=True)
    if rank:
        card["base"] = _save_adapter(model, base, folder)
    else:
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    write_card(folder, "generator", card)
    return card


def _prepare(
    pairs: Iterable[tuple[Entry, str]],
    recipe: Recipe,
    models: Models,
    model: Any,
    tokenizer: Any,
    seed: int,
) -> list[Example]:
    examples = []
    terms = Terms("en")
    for entry, target in pairs:
        # Hosts seldom send `people`, so the model learns from what the episode itself tells.
        episode = entry.episode.model_copy(update={"people": ()})
        try:
            staged = stage(episode, recipe, models, transcript=entry.transcript)
        except (BadEpisode, NothingToSummarize) as error:
            log.warning("Left out %s: %s", episode.id, error)
            continue
        reading = read(staged, recipe.for_language(staged.language), models)
        prompt = brief(reading, recipe, (), lambda text: fits(model, tokenizer, text))
        if random.Random(f"{seed}/{episode.id}").random() < UNTITLED_SHARE:
            bare = re.sub(r"\A(?:(?:Show|Title): .*\n)+", "", prompt)
            if not set(terms(target)) & (set(terms(prompt)) - set(terms(bare))):
                prompt = bare
        examples.append(Example(entry.show, prompt, target))
    if not examples:
        raise BadSetting("no episode of the catalogue has both usable speech and a description")
    return examples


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


def _save_adapter(model: Any, base: str, folder: Path) -> str:
    """An adapter on an adapter takes that one in, so it outlives it. Returns the model below."""
    weights = {}
    for name, module in model.named_modules():
        if isinstance(module, LoraLayer):
            weights[f"{name}.up"] = module.lora_B["default"].weight * module.scaling["default"]
            weights[f"{name}.down"] = module.lora_A["default"].weight
    weights = {name: weight.detach().half().cpu() for name, weight in weights.items()}
    below = locate(base.removeprefix("led:"))
    if (below / ADAPTER).exists():
        for name, weight in load_file(below / ADAPTER).items():
            own = [weights[name]] if name in weights else []
            weights[name] = torch.cat([weight, *own], dim=int(name.endswith(".up")))
        base = read_card(below, "generator")["base"]
    save_file(weights, folder / ADAPTER)
    path = base.removeprefix("led:")
    return base.removesuffix(path) + str(Path(path).resolve()) if Path(path).is_dir() else base
