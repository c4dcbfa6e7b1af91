"""Training speed of orient, JAX, PyTorch and stock gorgonia on the CPU, side by side.

All train float32 tanh networks by squared error and Adam, on shuffled epochs of
random rows. The contestants take turns, and each keeps the median of its rounds.
A peer's figure is that of its best setting for the row.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch

ROWS = 25600
SHAPES = [
    ("4-12-256-8", 64),
    ("4-12-256-8", 256),
    ("4-12-256-8", 4096),
    ("4-12-50-50-8", 256),
    ("6-18-4096-32", 1024),
    ("4-256-256-8", 256),
    ("784-512-128-10", 256),
]
CORES = os.cpu_count() or 1

Timer = Callable[[], float]


def widths_of(architecture: str) -> list[int]:
    return [int(width) for width in architecture.split("-")]


def flops_per_sample(architecture: str) -> int:
    """Each product runs forward, for its weights' gradient, and (but the first) backward."""
    products = [2 * a * b for a, b in itertools.pairwise(widths_of(architecture))]
    return 3 * sum(products) - products[0]


def rate(work: Iterator[int], seconds: float) -> float:
    """The units of work a second, after a warm-up of a tenth as long."""
    result = 0.0
    for span in (seconds / 10, seconds):
        done, began = 0, time.perf_counter()
        while time.perf_counter() - began < span:
            done += next(work)
        result = done / (time.perf_counter() - began)
    return result


def torch_steps(architecture: str, batch: int, fused: bool) -> Iterator[int]:
    widths = widths_of(architecture)
    layers: list[torch.nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.Tanh()]
    network = torch.nn.Sequential(*layers)
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-3, fused=fused, foreach=not fused)
    x = torch.randn(ROWS, widths[0])
    targets = 2 * torch.eye(widths[-1])[torch.randint(widths[-1], (ROWS,))] - 1
    while True:
        for rows in torch.randperm(ROWS).split(batch):  # type: ignore[no-untyped-call]
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(network(x.index_select(0, rows)), targets.index_select(0, rows))
            torch.autograd.backward(loss)
            optimizer.step()
            yield len(rows)


def time_torch(architecture: str, batch: int, threads: int, fused: bool, seconds: float) -> float:
    torch.set_num_threads(threads)
    steps = torch_steps(architecture, batch, fused)
    next(steps)
    return rate(steps, seconds)


def time_sgemm(seconds: float) -> float:
    """The floating-point operations a second of PyTorch's BLAS on large square matrices."""
    side = 2048
    torch.set_num_threads(CORES)
    a, b, c = (torch.randn(side, side) for _ in range(3))
    return rate((2 * side * torch.mm(a, b, out=c).numel() for _ in itertools.count()), seconds)


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def time_orient(binary: str, *flags: str) -> float:
    return float(json.loads(output_of(binary, "bench", "--device=cpu", "--json", *flags))["samples_per_second"])


def time_stock(binary: str, *flags: str) -> float:
    return float(output_of(binary, *flags))


def time_jax(python: str, architecture: str, batch: int, cores: int, seconds: float) -> float:
    flags = (f"--arch={architecture}", f"--batch={batch}", f"--rows={ROWS}", f"--cores={cores}", f"--seconds={seconds}")
    return float(output_of(python, str(Path(__file__).with_name("jax_peer.py")), *flags))


def medians(timers: dict[str, Timer], rounds: int) -> dict[str, float]:
    results = [{name: timer() for name, timer in timers.items()} for _ in range(rounds)]
    return {name: statistics.median(result[name] for result in results) for name in timers}


def measure(args: argparse.Namespace, architecture: str, batch: int) -> list[str]:
    flags = (f"--arch={architecture}", f"--batch={batch}", f"--time={args.seconds}s")
    orient = partial(time_orient, args.orient, *flags)
    timers: dict[str, Timer] = {
        "orient": orient,
        "cross-entropy": partial(orient, "--loss=cross-entropy"),
        "one thread": partial(orient, "--threads=1"),
        "stock": partial(time_stock, args.stock, *flags),
        "sgemm": partial(time_sgemm, args.seconds / 2),
    }
    if torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512"):
        timers["AVX2"] = partial(orient, "--kernels=avx2")
    counts = sorted({1, max(1, CORES // 2), CORES})
    jax = {f"JAX {cores}": partial(time_jax, args.jax, architecture, batch, cores, args.seconds) for cores in counts}
    pytorch = {
        f"PyTorch {threads} {fused}": partial(time_torch, architecture, batch, threads, fused, args.seconds)
        for threads in counts
        for fused in (True, False)
    }
    rates = medians({**timers, **jax, **pytorch}, args.rounds)
    ours, peers = rates["orient"], [max(rates[name] for name in settings) for settings in (jax, pytorch)]
    return [
        architecture,
        str(batch),
        *(f"{rate / 1000:,.0f}k" for rate in (ours, *peers)),
        f"**{ours / max(peers):.2f}**",
        f"{ours / rates['stock']:.0f}",
        f"{ours * flops_per_sample(architecture) / rates['sgemm']:.0%} of {rates['sgemm'] / 1e9:.0f} GFLOP/s",
        *(f"{rates[name] / 1000:,.0f}k" if name in rates else "" for name in ("AVX2", "one thread", "cross-entropy")),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orient", help="the orient binary")
    parser.add_argument("stock", help="the binary built from bench/stock")
    parser.add_argument("jax", help="a Python that has jax and optax")
    parser.add_argument("--seconds", type=float, default=1.0, help="length of one measurement")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="run just the networks that begin with this")
    args = parser.parse_args()

    torch.set_flush_denormal(True)
    blas = "MKL" if "BLAS_INFO=mkl" in torch.__config__.show() else "not MKL"
    jax = output_of(args.jax, "-c", "import jax; print(jax.__version__)").strip()
    print(f"Samples a second on {CORES} cores; JAX {jax}; PyTorch {torch.__version__}, whose BLAS is {blas}\n")
    header = ["Network", "Batch", "orient", "JAX", "PyTorch", "x the faster", "x stock gorgonia"]
    header += ["Share of sgemm", "AVX2", "One thread", "Cross-entropy"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for architecture, batch in SHAPES:
        if architecture.startswith(args.only):
            print("|", " | ".join(measure(args, architecture, batch)), "|", flush=True)


if __name__ == "__main__":
    main()
