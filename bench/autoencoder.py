"""The whole `orient autoencode` command beside the same network in PyTorch.

PyTorch trains 64-32-8-32-64 (for any data: n-32-8-32-n) on inputs centred with
one common scale, by Adam at 0.005 with cosine decay, in batches of 32 for 300
epochs. Only its training is timed, at its fastest setting. orient runs with its
default settings and is timed from start to exit, which includes reading the
files, PCA and the invertibility experiment. The two take turns, a seed a round.
"""

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import time
from dataclasses import dataclass

import numpy as np
import torch

HIDDEN = [32, 8, 32]
RATE, BATCH, EPOCHS = 0.005, 32, 300


@dataclass
class Run:
    seconds: float
    test_mse: float


@dataclass
class Setting:
    threads: int
    fused: bool


def read(path: str) -> torch.Tensor:
    """The rows of a CSV file with a header, less its last column, the class."""
    cells = np.loadtxt(path, delimiter=",", skiprows=1, dtype=str)
    return torch.from_numpy(cells[:, :-1].astype(np.float32))


def run_torch(train: torch.Tensor, test: torch.Tensor, setting: Setting, seed: int, epochs: int) -> Run:
    torch.set_num_threads(setting.threads)
    torch.manual_seed(seed)
    rows, inputs = train.shape
    mean, scale = train.mean(0), train.var(0, correction=0).mean().sqrt()
    x = (train - mean) / scale
    layers: list[torch.nn.Module] = []
    for before, after in itertools.pairwise([inputs, *HIDDEN, inputs]):
        layers += [torch.nn.Linear(before, after), torch.nn.Tanh()]
    network = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(network.parameters(), RATE, fused=setting.fused)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * math.ceil(rows / BATCH))
    began = time.perf_counter()
    for _ in range(epochs):
        for batch in torch.split(x[torch.randperm(rows)], BATCH):
            optimizer.zero_grad()
            torch.autograd.backward(torch.nn.functional.mse_loss(network(batch), batch))
            optimizer.step()
            schedule.step()
    seconds = time.perf_counter() - began
    with torch.no_grad():
        mirrored = network((test - mean) / scale) * scale + mean
        return Run(seconds, torch.nn.functional.mse_loss(mirrored, test).item())


def fastest_setting(train: torch.Tensor, test: torch.Tensor) -> Setting:
    settings = [Setting(threads, fused) for threads in sorted({1, os.cpu_count() or 1}) for fused in (False, True)]
    return min(settings, key=lambda s: min(run_torch(train, test, s, 0, 5).seconds for _ in range(2)))


def run_orient(binary: str, train: str, test: str, inputs: int, seed: int) -> Run:
    architecture = "-".join(map(str, [inputs, *HIDDEN, inputs]))
    command = [binary, "autoencode", train, "--test", test, "--arch", architecture, "--seed", str(seed)]
    began = time.perf_counter()
    done = subprocess.run([*command, "--device", "cpu", "--json", "--quiet"], stdout=subprocess.PIPE, check=True)
    return Run(time.perf_counter() - began, json.loads(done.stdout)["test_mse"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orient", help="the orient binary")
    parser.add_argument("train", help="a CSV file of numbers with a header, the class last")
    parser.add_argument("test", help="a file of test rows like it")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    train, test = read(args.train), read(args.test)
    setting = fastest_setting(train, test)
    runs: dict[str, list[Run]] = {"orient": [], "PyTorch": []}
    for seed in range(1, args.rounds + 1):
        runs["orient"].append(run_orient(args.orient, args.train, args.test, train.shape[1], seed))
        runs["PyTorch"].append(run_torch(train, test, setting, seed, EPOCHS))

    print(f"PyTorch {torch.__version__}, {setting}; {args.rounds} rounds\n")
    print("| | Median seconds | Test error of a cell |\n|---|---|---|")
    medians = {name: statistics.median(run.seconds for run in done) for name, done in runs.items()}
    for name, done in runs.items():
        errors = [run.test_mse for run in done]
        print(f"| {name} | {medians[name]:.2f} | {min(errors):.3f} to {max(errors):.3f} |")
    print(f"\nPyTorch's time over orient's: {medians['PyTorch'] / medians['orient']:.1f}")


if __name__ == "__main__":
    main()
