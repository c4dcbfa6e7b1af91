"""`orient construct` and `orient train` beside scikit-learn's MLPClassifier on a folder of tables.

The folder holds NAME.train.csv and NAME.test.csv, each with a header, numeric
columns and the class last. Everything runs with its default settings, except
that MLPClassifier has standardised inputs and max_iter=1000. With --fresh each
seed also pools the two files and draws its own stratified split of the same
size. orient is timed from start to exit, and MLPClassifier's fit alone.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

COMMANDS = {
    "construct": ["construct"],
    "construct 4": ["construct", "--layers", "4"],
    "soft": ["train", "--epochs", "0"],
    "train": ["train"],
    "random": ["train", "--init", "random"],
}
PEER = "MLPClassifier"


def run_orient(orient: str, command: list[str], train: Path, test: Path, seed: int) -> tuple[float, float]:
    """The test accuracy and the seconds."""
    line = [orient, *command, str(train), "--test", str(test), "--seed", str(seed), "--json", "--quiet"]
    began = time.perf_counter()
    result = json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)
    seconds = time.perf_counter() - began
    if command[0] == "construct" and not result["certified"]:
        print(f"{train.name}: not certified; equal rows of different classes on lines {result['conflicts']}")
    return result["test_accuracy"], seconds


def run_peer(train: Path, test: Path, seed: int) -> tuple[float, float]:
    rows, held = (np.loadtxt(path, delimiter=",", skiprows=1, dtype=str) for path in (train, test))
    scaler = StandardScaler()
    x = scaler.fit_transform(rows[:, :-1].astype(float))
    began = time.perf_counter()
    model = MLPClassifier(max_iter=1000, random_state=seed).fit(x, rows[:, -1])
    seconds = time.perf_counter() - began
    return model.score(scaler.transform(held[:, :-1].astype(float)), held[:, -1]), seconds


def resplit(train: Path, test: Path, seed: int, folder: Path) -> tuple[Path, Path]:
    header, *rows = train.read_text().splitlines()
    held = test.read_text().splitlines()[1:]
    classes = [row.rsplit(",", 1)[1] for row in rows + held]
    parts = train_test_split(rows + held, test_size=len(held), stratify=classes, random_state=1000 + seed)
    paths = folder / train.name, folder / test.name
    for path, part in zip(paths, parts, strict=True):
        path.write_text("\n".join([header, *part, ""]))
    return paths


def show(name: str, cells: list[str]) -> None:
    print(f"{name:<16}" + "".join(f"{cell:>17}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("orient", help="the orient binary")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--fresh", action="store_true", help="draw a new split for each seed")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="the tables to run")
    parser.add_argument("--methods", nargs="+", choices=[*COMMANDS, PEER], default=[*COMMANDS, PEER])
    args = parser.parse_args()
    names = args.only or sorted(path.name.removesuffix(".train.csv") for path in args.folder.glob("*.train.csv"))
    if not names or args.seeds < 1:
        parser.error("give at least one seed, and a folder that holds a NAME.train.csv")
    by_seed: dict[str, list[list[float]]] = {method: [[] for _ in range(args.seeds)] for method in args.methods}
    show("test accuracy %", [*args.methods, "train time/peer"])
    for name in names:
        seconds: dict[str, float] = defaultdict(float)
        for seed in range(1, args.seeds + 1):
            with tempfile.TemporaryDirectory() as scratch:
                files = args.folder / f"{name}.train.csv", args.folder / f"{name}.test.csv"
                if args.fresh:
                    files = resplit(*files, seed, Path(scratch))
                for method in args.methods:
                    if method == PEER:
                        accuracy, took = run_peer(*files, seed)
                    else:
                        accuracy, took = run_orient(args.orient, COMMANDS[method], *files, seed)
                    by_seed[method][seed - 1].append(100 * accuracy)
                    seconds[method] += took
        ratio = f"{seconds['train'] / seconds[PEER]:.3f}" if {"train", PEER} <= seconds.keys() else "-"
        show(name, [*(f"{statistics.mean(run[-1] for run in runs):.2f}" for runs in by_seed.values()), ratio])
    means = [[statistics.mean(run) for run in runs] for runs in by_seed.values()]
    show("mean", [f"{statistics.mean(runs):.2f}" for runs in means])
    for seed in range(args.seeds if args.seeds > 1 else 0):
        show(f"  seed {seed + 1}", [f"{runs[seed]:.2f}" for runs in means])


if __name__ == "__main__":
    main()
