"""Every model of a process, each loaded once, when it is first needed."""

import time
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar, cast

from transformers.utils import logging

from podsum.models.adverts import Detector, load_detector
from podsum.models.chat import Chat
from podsum.models.device import choose_device
from podsum.models.drafting import Generator
from podsum.models.encoder import Encoder
from podsum.models.generator import check_generator, load_generator
from podsum.models.names import NameTagger
from podsum.models.scorer import Scorer
from podsum.recipe import Recipe

if TYPE_CHECKING:
    from podsum.models.speech import Speech

T = TypeVar("T")


class Models:
    def __init__(
        self,
        device: str = "auto",
        endpoint_key: str | None = None,
        embedding_cache: Path | None = None,
    ) -> None:
        logging.disable_progress_bar()
        logging.set_verbosity_error()
        self.device = choose_device(device)
        self._endpoint_key = endpoint_key
        self._embedding_cache = embedding_cache
        self._loaded: dict[Hashable, object] = {}
        self.loading_seconds = 0.0

    def encoder(self, name: str) -> Encoder:
        return self._once(
            ("encoder", name), lambda: Encoder(name, self.device, self._embedding_cache)
        )

    def scorer(self, recipe: Recipe) -> Scorer:
        encoder = self.encoder(recipe.encoder)
        return self._once(
            ("scorer", recipe.scorer, recipe.encoder, recipe.context),
            lambda: Scorer.load(recipe.scorer, encoder, recipe.context, self.device),
        )

    def adverts(self, recipe: Recipe) -> Detector | None:
        if (name := recipe.adverts) is None:
            return None
        return self._once(
            ("adverts", name, recipe.encoder),
            lambda: load_detector(name, recipe.encoder, self.device),
        )

    def names(self) -> NameTagger:
        return self._once("names", lambda: NameTagger(self.device))

    def generator(self, recipe: Recipe) -> Generator:
        name = recipe.generator
        assert name is not None
        return self._once(
            ("generator", name),
            lambda: load_generator(name, self.device, self._endpoint_key),
        )

    def chat(self, name: str) -> Chat:
        return self._once(("chat", name), lambda: Chat(name, self.device))

    def speech(self, name: str) -> "Speech":
        from podsum.models.speech import Speech

        return self._once(("speech", name), lambda: Speech(name, self.device))

    def load(self, recipe: Recipe, role: Literal["stage", "summarize", "all"] = "all") -> None:
        """Load the recipe's own models now, so that a wrong checkpoint is refused at start-up."""
        self.scorer(recipe)
        if role != "summarize":
            self.adverts(recipe)
        if role != "stage":
            self.names()
            if recipe.generator:
                check_generator(recipe.generator, recipe.generator_reads)
                self.generator(recipe)

    def _once(self, key: Hashable, load: Callable[[], T]) -> T:
        if key not in self._loaded:
            started = time.perf_counter()
            self._loaded[key] = load()
            self.loading_seconds += time.perf_counter() - started
        return cast(T, self._loaded[key])
