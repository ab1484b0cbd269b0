"""`podsum train`."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from podsum.errors import BadSetting
from podsum.options import DeviceOption, RecipeOption
from podsum.training.ads_command import ads

if TYPE_CHECKING:
    from podsum.catalogue import Entry
    from podsum.models.library import Models

app = typer.Typer(help="Fit a model on your own catalogue.", no_args_is_help=True)
app.command()(ads)

Catalogue = Annotated[
    list[Path], Argument(exists=True, help="Manifests with a `description` a line, or folders.")
]
Out = Annotated[Path, Option(file_okay=False, help="The folder to write, or to resume.")]
Ads = Annotated[str | None, Option(help="The advert detector that cleans the descriptions.")]
PerShow = Annotated[int | None, Option(min=1, help="Use at most this many episodes of a show.")]
HeldOut = Annotated[float, Option(min=0, max=0.9, help="The share to measure on, in whole shows.")]
Cache = Annotated[Path | None, Option(help="Keep embeddings here, for later runs.")]
Count = Annotated[int, Option(min=1)]


@app.command()
def scorer(
    catalogue: Catalogue,
    out: Out,
    recipe: RecipeOption = "default",
    ads: Ads = None,
    per_show: PerShow = None,
    sample: Annotated[int | None, Option(min=1, help="Sentences to use of each episode.")] = None,
    epochs: Count = 3,
    held_out: HeldOut = 0.1,
    seed: int = 0,
    cache: Cache = None,
    device: DeviceOption = "auto",
) -> None:
    """Train the sentence scorer. With audio or frames, it learns from the sound too."""
    from podsum.recipe import find_recipe
    from podsum.training.loop import Schedule
    from podsum.training.scorer import UNTITLED_SHARE, prepare, train_scorer

    chosen = find_recipe(recipe)
    with _training(catalogue, per_show, out, cache, device) as (entries, models):
        examples = prepare(
            entries,
            chosen,
            models,
            ads=ads,
            sample=sample,
            untitled_share=UNTITLED_SHARE,
            seed=seed,
        )
        schedule = Schedule(epochs, batch_size=256, learning_rate=5e-4, seed=seed)
        _report(train_scorer(examples, chosen, models, out, schedule, held_out), out, "scorer")


@app.command()
def generator(
    catalogue: Catalogue,
    out: Out,
    recipe: RecipeOption = "50_64-128",
    base: Annotated[str | None, Option(show_default="the recipe's generator")] = None,
    labels: Annotated[
        Path | None,
        Option(exists=True, file_okay=False, help="Descriptions by id, to use as the targets."),
    ] = None,
    rank: Annotated[int, Option(min=1, help="The adapter's rank.")] = 16,
    full: Annotated[bool, Option("--full", help="Tune every weight, as the paper does.")] = False,
    ads: Ads = None,
    per_show: PerShow = None,
    epochs: Count = 3,
    batch_size: Count = 4,
    learning_rate: Annotated[float | None, Option(show_default="4e-4, or 3e-5 with --full")] = None,
    held_out: HeldOut = 0.1,
    seed: int = 0,
    cache: Cache = None,
    device: DeviceOption = "auto",
) -> None:
    """Fine-tune a sequence-to-sequence or a chat model on a recipe's selected text."""
    from podsum.recipe import find_recipe
    from podsum.training.corpus import described
    from podsum.training.generator import labelled, train_generator
    from podsum.training.loop import Schedule

    chosen = find_recipe(recipe)
    if not (base := base or chosen.generator):
        raise BadSetting(f"the recipe {chosen.name} has no generator; name one with --base")
    schedule = Schedule(epochs, batch_size, learning_rate or (3e-5 if full else 4e-4), seed)
    with _training(catalogue, per_show, out, cache, device) as (entries, models):
        pairs = labelled(entries, labels, models) if labels else described(entries, ads, models)
        card = train_generator(
            pairs, chosen, base, None if full else rank, models, out, schedule, held_out
        )
        _report(card, out, "generator")


@contextmanager
def _training(
    catalogue: list[Path], per_show: int | None, out: Path, cache: Path | None, device: str
) -> Iterator[tuple[list["Entry"], "Models"]]:
    """Embeddings stay in `out` until the run has ended well, so that resuming is quick."""
    from podsum.catalogue import read_catalogue
    from podsum.evaluation.cases import sample
    from podsum.models.library import Models

    scratch = out / "resume-embeddings"
    yield sample(read_catalogue(catalogue), per_show), Models(device, None, cache or scratch)
    shutil.rmtree(scratch, ignore_errors=True)


def _report(card: dict[str, object], out: Path, field: str) -> None:
    typer.echo(json.dumps(card, indent=2))
    typer.echo(f"Wrote {out}. Name it as `{field}` in a recipe file.")
