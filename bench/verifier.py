"""How many planted errors the verifier catches, and how many true sentences it rejects.

python -m bench.verifier CATALOGUE labels/verifier/test.jsonl
"""

from collections import Counter, defaultdict
from pathlib import Path

import typer

from podsum.catalogue import read_catalogue
from podsum.grounding import Verifier, people_named
from podsum.manifest import read_records
from podsum.models.library import Models
from podsum.reading import read
from podsum.recipe import RECIPES
from podsum.staging import stage


def main(catalogue: Path, labels: Path, mistakes: bool = False, cache: Path | None = None) -> None:
    models, recipe = Models(embedding_cache=cache), RECIPES["default"]
    by_episode = defaultdict(list)
    for _, label in read_records(labels):
        by_episode[label["id"]].append(label)
    seen, rejected = Counter(), Counter()
    for entry in read_catalogue([catalogue]):
        if not (own := by_episode.get(entry.episode.id)):
            continue
        episode = entry.episode.model_copy(update={"people": ()})
        reading = read(stage(episode, recipe, models, transcript=entry.transcript), recipe, models)
        verifier = Verifier(reading, models.encoder(recipe.encoder))
        verifier.meet(people_named([label["text"] for label in own], models))
        for label in own:
            fault = verifier.check(label["text"]).fault
            kinds = ["true"] if label["kind"] == "true" else [label["kind"], "all planted"]
            seen.update(kinds)
            rejected.update(kinds if fault else [])
            if mistakes and bool(fault) == (label["kind"] == "true"):
                print(episode.id, label["kind"], label["text"], fault or "passed", sep=" | ")
    for kind in sorted(seen):
        print(
            f"{kind:12} rejected {rejected[kind]}/{seen[kind]} = {rejected[kind] / seen[kind]:.0%}"
        )


if __name__ == "__main__":
    typer.run(main)
