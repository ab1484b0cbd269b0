"""Chat models that run in this process."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer

from podsum.errors import BadEpisode, BadSetting
from podsum.models.attention import speed_up
from podsum.models.device import Device
from podsum.models.hub import locate

# A full stop ends no sentence after an initial, a title or a list item's number, nor where it
# may be the point of a number that was cut.
_SENTENCE_END = re.compile(
    r"""(?mx)
    (?: [!?] | (?<!\b[A-Z]) (?<!\b(?:Dr|Mr|Ms|St|vs)) (?<!\bMrs) (?<!\bProf) (?<!\b[ei]\.[ge])
               (?<!^\d) (?<!^\d\d) (?!(?<=\d)\.\Z) \. )
    ["'”’)]* (?=\s|\Z)
    | [。！？]
    """
)
# The opening tag is missing where the template wrote it, and the closing one where the limit came.
_REASONING = re.compile(r"(?s)\A(?:.*</think(?:ing)?>|\s*<think(?:ing)?>.*)")


class PromptTooLong(BadEpisode):
    """The model cannot read all of the prompt."""


@dataclass(frozen=True, slots=True)
class Reply:
    """`cut` tells that the token limit stopped the model."""

    text: str
    cut: bool

    @property
    def reasoned(self) -> bool:
        return _REASONING.match(self.text) is not None

    @property
    def whole(self) -> str:
        """The answer without its reasoning or a sentence that was cut, which may leave nothing."""
        answer = _REASONING.sub("", self.text)
        if self.cut:
            answer = answer[: max((end.end() for end in _SENTENCE_END.finditer(answer)), default=0)]
        return answer.strip()


def conversation(system: str, user: str) -> list[dict[str, str]]:
    turns = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    return turns if system else turns[1:]


def chat_prompt(tokenizer: Any, system: str, user: str) -> str:
    """What the model reads. Control tokens in the user's text are broken into plain text."""
    from jinja2 import TemplateError

    def render(turns: list[dict[str, str]]) -> str:
        return str(
            tokenizer.apply_chat_template(
                turns, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
        )

    for control in (t.content for t in tokenizer.added_tokens_decoder.values() if t.special):
        user = user.replace(control, f"{control[0]} {control[1:]}")
    try:
        return render(conversation(system, user))
    except TemplateError:  # some templates have no system role
        return render(conversation("", f"{system}\n\n{user}"))


class Chat:
    """Any chat model on the hub or in a folder, decoded greedily."""

    def __init__(self, name: str, device: Device) -> None:
        self.name = name
        folder = locate(name)
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="left")
            if not self._tokenizer.chat_template:
                raise ValueError("it has no chat template; name an instruct model")
            self._model = AutoModelForCausalLM.from_pretrained(
                folder, dtype=device.dtype, use_safetensors=True, trust_remote_code=False
            ).to(device.name)
        except (OSError, ValueError) as error:
            raise BadSetting(f"cannot load {name!r} as a chat model: {error}") from error
        if not device.is_cuda:
            speed_up(self._model)
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        named = self._model.generation_config.eos_token_id
        stops = [self._tokenizer.eos_token_id, *(named if isinstance(named, list) else [named])]
        self._stops = sorted({token for token in stops if token is not None})
        config = self._model.config.get_text_config()
        self._context = getattr(config, "max_position_embeddings", self._tokenizer.model_max_length)

    def reply(self, system: str, user: str, max_tokens: int) -> str:
        """The model's answer, in whole sentences if `max_tokens` cut it."""
        return self.replies(system, [user], max_tokens)[0].whole

    def replies(self, system: str, users: Sequence[str], max_tokens: int) -> list[Reply]:
        """Answer several prompts in one batch, which shares each reading of the weights."""
        prompts = self._tokenizer(
            [chat_prompt(self._tokenizer, system, user) for user in users],
            add_special_tokens=False,
            padding=True,
            return_token_type_ids=False,
            return_tensors="pt",
            verbose=False,
        ).to(self._model.device)
        length = prompts["input_ids"].shape[1]
        if length + max_tokens > self._context:
            raise PromptTooLong(
                f"a prompt of {length} tokens and a reply of {max_tokens} do not fit the"
                f" {self._context} of {self.name!r}; name a model with a longer context"
            )
        rows = self._model.generate(
            **prompts,
            max_new_tokens=max_tokens,
            do_sample=False,
            num_beams=1,
            eos_token_id=self._stops,
            pad_token_id=self._tokenizer.pad_token_id,
            # A cache that grows is copied for each token, which would cost a batch its gain.
            cache_implementation="static" if len(users) > 1 else None,
            disable_compile=True,
        )[:, length:].tolist()
        return [
            Reply(
                self._tokenizer.decode(row, skip_special_tokens=True),
                cut=set(row).isdisjoint(self._stops),
            )
            for row in rows
        ]
