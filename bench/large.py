"""The large nested cubes: sparse steps beside dense ones and JAX, and two whole commands.

usage: python bench/large.py ./orient, with a Python that has jax and optax
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NETWORK, BATCH = "8-24-65536-128", 256
DISTURBED = ["cubes:dim=8,levels=2,samples=4", "--perturb=0.25"]


@dataclass
class Run:
    result: dict[str, Any]
    rate: float  # rows a second, over the steps alone
    seconds: float  # of the whole command
    silence: float  # the longest time with no line on standard error
    peak_mib: float


def train(orient: str, *flags: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        metrics = Path(folder, "metrics.jsonl")
        command = [orient, "train", *flags, "--device=cpu", "--json", f"--metrics={metrics}"]
        moments = [time.perf_counter()]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert process.stdout and process.stderr
        moments += [time.perf_counter() for _ in process.stderr]
        result = json.load(process.stdout)
        _, _, usage = os.wait4(process.pid, 0)
        moments.append(time.perf_counter())
        last = json.loads(metrics.read_text().splitlines()[-1])
    silence = max(later - earlier for earlier, later in itertools.pairwise(moments))
    return Run(
        result, last["step"] * BATCH / last["seconds"], moments[-1] - moments[0], silence, usage.ru_maxrss / 1024
    )


def jax_rate() -> float:
    """The better of one core and all."""
    peer = [sys.executable, str(Path(__file__).with_name("jax_peer.py")), f"--arch={NETWORK}", f"--batch={BATCH}"]
    peer += [f"--rows={8 * BATCH}", "--cross-entropy"]
    return max(float(subprocess.check_output([*peer, f"--cores={cores}"])) for cores in {1, os.cpu_count()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orient")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    rounds = []
    for _ in range(args.rounds):
        sparse = train(args.orient, *DISTURBED, "--epochs=2")
        rounds.append((sparse.rate, train(args.orient, *DISTURBED, "--sparse=off", "--steps=40").rate, jax_rate()))
    ours, dense, jax = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    print(f"{NETWORK} at batch {BATCH}, rows a second: sparse {ours:,.0f}, dense {dense:,.0f}, JAX {jax:,.0f}")
    print(f"  {ours / dense:.0f} times dense and {ours / jax:.0f} times JAX, {sparse.result['active_units']:.1f} units")
    print(f"  from {sparse.result['initial_test_accuracy']:.2%} to {sparse.result['test_accuracy']:.3%} in two epochs")

    plain = train(args.orient, "cubes:dim=8,levels=2")
    ten_dense_epochs = 10 * plain.result["rows"] / dense
    print(
        f"cubes:dim=8,levels=2: {plain.result['test_accuracy']:.3%} in {plain.seconds:.1f} s, {plain.peak_mib:.0f} MiB"
    )
    print(f"  {ten_dense_epochs / plain.seconds:,.0f} times sooner than ten dense epochs; silent {plain.silence:.1f} s")

    deep = train(args.orient, "cubes:dim=8,levels=3", "--layers=4", "--perturb=0.1", "--steps=4000")
    print(f"cubes:dim=8,levels=3 in four layers: {deep.seconds:.1f} s, {deep.peak_mib:.0f} MiB")
    print(f"  from {deep.result['initial_test_accuracy']:.2%} to {deep.result['test_accuracy']:.3%}")


if __name__ == "__main__":
    main()
