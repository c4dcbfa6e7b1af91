"""What orient makes of deep nests given as CSV files, and how its cost grows when a job is ten times as large.

Every command runs with its default settings, on tables that this script draws. Seconds are CPU time (user and
system) and memory is the peak resident size. Linux only.
"""

import argparse
import csv
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

NESTS = [(5, 2, 20), (3, 3, 40), (2, 4, 50), (6, 2, 20), (4, 3, 20)]  # dimensions, levels, rows a cluster


class Run(NamedTuple):
    output: str
    seconds: float
    mebibytes: float

    def result(self) -> dict[str, Any]:
        return dict(json.loads(self.output))

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes:.0f} MiB"


def run(orient: str, *args: str | Path) -> Run:
    command = [orient, *map(str, args), "--quiet"]
    with tempfile.TemporaryFile("w+") as out:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=out).pid, 0)
        if status != 0:
            sys.exit(f"{command} failed")
        out.seek(0)
        return Run(out.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def nests(orient: str, folder: Path, seeds: list[int]) -> None:
    print("| Problem | Seed | True planes | `construct` | Seconds | `train` | Seconds |\n" + "|---" * 7 + "|")
    train, test = folder / "train.csv", folder / "test.csv"
    for (dim, levels, samples), seed in itertools.product(NESTS, seeds):
        name = f"dim={dim},levels={levels},samples={samples}"
        run(orient, "generate", f"cubes:{name},test=5,rotate={seed},seed={seed}", "--out", train, "--test-out", test)
        built, trained = (
            run(orient, verb, train, "--test", test, "--json", f"--seed={seed}") for verb in ("construct", "train")
        )
        print(
            f"| `{name}` | {seed} | {dim * (2**levels - 1)}",
            f"| {built.result()['planes']} planes, {built.result()['test_accuracy']:.2%} | {built.seconds:.1f}",
            f"| {trained.result()['test_accuracy']:.2%} | {trained.seconds:.1f} |",
            flush=True,
        )


def write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(itertools.chain([header], rows))
    return path


def normals(draw: random.Random, n: int) -> list[float]:
    return [round(draw.gauss(0, 1), 4) for _ in range(n)]


def names(n: int) -> list[str]:
    return [f"x{j + 1}" for j in range(n)]


def clouds(path: Path, draw: random.Random, centres: list[list[float]], rows: int) -> Path:
    """Each class is a standard normal cloud about its centre."""

    def row(i: int) -> list[object]:
        label = i % len(centres)
        return [*(round(draw.gauss(c, 1), 4) for c in centres[label]), f"c{label}"]

    return write(path, [*names(len(centres[0])), "class"], map(row, range(rows)))


def categories(orient: str, folder: Path, draw: random.Random, scale: int) -> Run:
    """Five numbers and a text column, of which the first number and the category set the class."""
    effects = normals(draw, 300 * scale)

    def row(_: int) -> list[object]:
        x, category = normals(draw, 5), draw.randrange(len(effects))
        return [*x, f"town{category}", "yes" if x[0] + effects[category] + draw.gauss(0, 0.5) > 0 else "no"]

    header = [*names(5), "town", "class"]
    return run(orient, "train", write(folder / "categories.csv", header, map(row, range(2000 * scale))))


def classes(orient: str, folder: Path, draw: random.Random, scale: int) -> Run:
    centres = [[2 * v for v in normals(draw, 16)] for _ in range(100 * scale)]
    return run(orient, "train", clouds(folder / "classes.csv", draw, centres, 10_000))


def unowned(orient: str, folder: Path, draw: random.Random, scale: int) -> Run:
    """Three clouds in 16 dimensions overlap, so that nearly every new row is on a code that no cluster owns."""
    centres, model = [[v / 2 for v in normals(draw, 16)] for _ in range(3)], folder / "model.safetensors"
    run(orient, "construct", clouds(folder / "old.csv", draw, centres, 10_000 * scale), "--out", model)
    return run(orient, "predict", model, clouds(folder / "new.csv", draw, centres, 10_000 * scale))


def identifier(orient: str, folder: Path, draw: random.Random, scale: int) -> Run:
    """A table in the shape of a list of customers: an ID, 16 short text columns and 3 numbers."""

    def row(i: int) -> list[object]:
        answers, x = [draw.randrange(3) for _ in range(16)], normals(draw, 3)
        leaves = x[0] + answers[0] - answers[1] + draw.gauss(0, 1) > 1
        return [f"{i:04}-{draw.randrange(16**5):05X}", *("abc"[a] for a in answers), *x, "yes" if leaves else "no"]

    table = write(folder / "customers.csv", ["customerID", *names(19), "churn"], map(row, range(7000)))
    return run(orient, "train", table, *(["--ignore=customerID"] if scale == 1 else []))


CASES: dict[Callable[[str, Path, random.Random, int], Run], str] = {
    categories: "`train`: 2,000 rows of 300 categories, then 20,000 of 3,000",
    classes: "`train` on 10,000 rows: 100 classes, then 1,000",
    unowned: "`predict` on unowned codes: 10,000 clusters and rows, then 100,000",
    identifier: "`train` on 7,000 rows: without their ID column, then with it",
}


def main() -> None:
    parts = ["nests", *(case.__name__ for case in CASES)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orient", help="the orient binary")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", nargs="+", type=int, default=[101], help="of the rows, rotations and searches")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if "nests" in args.only:
            nests(args.orient, Path(folder), args.seeds)
        cases = [case for case in CASES if case.__name__ in args.only]
        if cases:
            print("\n| Job | Smaller | Larger | x time | x memory |\n" + "|---" * 5 + "|")
        for case, seed in itertools.product(cases, args.seeds):
            small, large = (case(args.orient, Path(folder), random.Random(seed), scale) for scale in (1, 10))
            ratios = f"{large.seconds / small.seconds:.1f} | {large.mebibytes / small.mebibytes:.1f}"
            print(f"| {CASES[case]} | {small} | {large} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
