"""Time podsum beside its baselines, and print a Markdown table and then a line of JSON.

The exit status is 1 if something could not be measured. A missed target shows in the table.
"""

import argparse
import json
import os
import platform
import sys
import time
import traceback
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import psutil

from bench.speed.episodes import Shelf
from bench.speed.rows import ROWS, RUN_ORDER, Rows
from bench.speed.wide import HOUR, LONG, SIZES, Wide

VERDICTS = {True: "yes", False: "**no**", None: ""}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("make bench", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=ROWS, help="measure these; the others are shown as last saved")
    add("--keep-baselines", action="store_true", help="use the two long baselines as last saved")
    add("--gpu", nargs="?", const="cuda", metavar="DEVICE", help="only the GPU's row")
    add("--wide", nargs="?", const="quick", choices=("quick", "full"), help="every command instead")
    add("--recipe", help="by default `default`, and `extractive` with --wide")
    add("--backlog", type=int, metavar="EPISODES", help="by default 4, and 16 for the GPU")
    add("--minutes", type=float, help="a shorter hour, to try the bench itself")
    add("--out", type=Path, default=Path("podsum-out/bench"), help="for inputs and figures")
    options = parser.parse_args()
    options.recipe = options.recipe or ("extractive" if options.wide else "default")
    return options


def main() -> int:
    options, data = parse(), os.environ.get("PODSUM_TEST_DATA")
    for name in [name for name in os.environ if name.startswith("PODSUM_")]:
        if name != "PODSUM_CACHE_DIR":
            del os.environ[name]
    os.environ["PODSUM_DEVICE"] = "cpu"
    shelf = Shelf(Path(data) if data else None, options.out, options.minutes)
    folder = shelf.folder / f"{Path(options.recipe).stem}-{shelf.hour_s:.0f}s"
    folder.mkdir(exist_ok=True)
    audio = "real recordings" if data else "the synthetic demo, repeated (no PODSUM_TEST_DATA)"
    setting = {"machine": machine(), "audio": f"{shelf.hour_s / 60:.0f} minutes of {audio}"}
    print(f"{setting['machine']}.\nThe hour is {setting['audio']}.\n", flush=True)
    figures = (wide if options.wide else targets)(shelf, options, folder)
    print(json.dumps(setting | figures))
    return int(bool(figures.get("failed")))


def targets(shelf: Shelf, options: argparse.Namespace, folder: Path) -> dict:
    rows, failed = Rows(shelf, options, folder), []
    asked = options.only or (["gpu"] if options.gpu else ROWS)
    with closing(rows.apart):
        for name in (name for name in RUN_ORDER if name in asked):
            started, saved = time.monotonic(), folder / f"row-{name}.json"
            saved.unlink(missing_ok=True)
            try:
                lines, figures = ROWS[name](rows)
            except Exception:  # the other rows are still worth their minutes
                traceback.print_exc()
                failed.append(name)
                rows.apart.close()
                continue
            when = time.strftime("%Y-%m-%dT%H:%M:%S%z")
            saved.write_text(json.dumps({"at": when, "lines": list(map(asdict, lines))} | figures))
            said = "; ".join(line.result or line.podsum for line in lines)
            print(f"{name} took {time.monotonic() - started:.0f} s: {said}", file=sys.stderr)

    paths = {name: folder / f"row-{name}.json" for name in ROWS}
    found = {name: json.loads(path.read_bytes()) for name, path in paths.items() if path.exists()}
    lines = [line | {"met": VERDICTS[line["met"]]} for r in found.values() for line in r["lines"]]
    head = "Work", "podsum", "Baseline", "Result", "Target", "Met"
    print(markdown(head, [list(line.values()) for line in lines]))
    if earlier := [name for name in found if name not in asked]:
        print(f"From earlier runs: {', '.join(earlier)}.\n")
    return {"rows": found, "failed": failed}


def wide(shelf: Shelf, options: argparse.Namespace, folder: Path) -> dict:
    seconds = {}
    for name, cells in Wide(shelf, options.recipe, folder).measure(options.wide == "full"):
        seconds[name] = cells
        (folder / "wide.json").write_text(json.dumps(seconds))
    lines = [
        [
            name,
            *(f"{cells[size]:.3f}" if size in cells else "" for size in SIZES),
            f"{cells[LONG] / cells[HOUR]:.1f}" if LONG in cells else "",
        ]
        for name, cells in seconds.items()
    ]
    print(markdown([f"Seconds, `{options.recipe}`", *SIZES, "10 hours over 1"], lines))
    return {"seconds": seconds}


def markdown(head: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    rule = "|" + "---|" * len(head)
    return "\n".join(
        [f"| {' | '.join(head)} |", rule, *(f"| {' | '.join(x)} |" for x in lines), ""]
    )


def machine() -> str:
    facts = Path("/proc/cpuinfo").read_text().splitlines() if sys.platform == "linux" else []
    told = {key.strip(): value.strip() for key, _, value in (f.partition(":") for f in facts)}
    special = [name for name in ("avx512_bf16", "avx512_vnni") if name in told.get("flags", "")]
    return (
        f"{os.cpu_count()} cores of {told.get('model name', platform.machine())}"
        f" ({', '.join(special) or 'no bfloat16 or VNNI'}),"
        f" {psutil.virtual_memory().total / 1e9:.0f} GB, Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "ctranslate2"))
        + (f", OMP_NUM_THREADS={n}" if (n := os.environ.get("OMP_NUM_THREADS")) else "")
    )


if __name__ == "__main__":
    sys.exit(main())
