"""Training speed of orient and PyTorch on one GPU, side by side; gpu.sh runs it.

Both train tanh networks by squared error and Adam, on shuffled epochs of random
rows that stay on the card, and wait for the card once an epoch. PyTorch's figure
is that of its best setting for the row. A setting that fails is shown as failed,
and makes the exit status 1.
"""

import argparse
import itertools
import json
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import torch
from peers import Timer, medians, output_of, rate, widths_of

ROWS = 32768  # whole batches, so that PyTorch sees one shape


class Row(NamedTuple):
    architecture: str
    batch: int
    tf32: bool
    target: float  # times PyTorch's best


TABLE = [
    Row("4-12-256-8", 256, False, 3),
    Row("4-12-256-8", 4096, False, 3),
    Row("6-18-4096-32", 1024, False, 1),
    Row("8-24-65536-128", 1024, False, 1),
    Row("6-18-4096-32", 1024, True, 1),
    Row("8-24-65536-128", 1024, True, 1),
]

# For each setting: torch.compile's mode, and whether a whole epoch is captured as one CUDA graph.
SETTINGS: dict[str, tuple[str | None, bool]] = {
    "eager": (None, False),
    "compile": ("reduce-overhead", False),
    "graphs": (None, True),
    "compile + graphs": ("default", True),
}


def captured(work: Callable[[], None]) -> Callable[[], None]:
    """Records work as a CUDA graph, after the warm-up on a side stream that capture requires."""
    side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return graph.replay


def torch_epochs(row: Row, mode: str | None, graphs: bool, device: str) -> Iterator[int]:
    widths = widths_of(row.architecture)
    layers: list[torch.nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.Tanh()]
    network = torch.nn.Sequential(*layers).to(device)
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-3, fused=True, capturable=graphs)
    x = torch.randn(ROWS, widths[0], device=device)
    targets = (2 * torch.eye(widths[-1])[torch.randint(widths[-1], (ROWS,))] - 1).to(device)
    order = torch.randperm(ROWS, device=device)
    batches = [order[first : first + row.batch] for first in range(0, ROWS, row.batch)]

    def loss_of(batch: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.mse_loss(network(batch), wanted)

    loss = torch.compile(loss_of, mode=mode, dynamic=False) if mode else loss_of

    def epoch() -> None:
        for rows in batches:
            optimizer.zero_grad()
            torch.autograd.backward(loss(x.index_select(0, rows), targets.index_select(0, rows)))
            optimizer.step()

    run = captured(epoch) if graphs else epoch
    while True:
        torch.randperm(ROWS, out=order)
        run()
        torch.get_device_module(device).synchronize()
        yield ROWS


def start_torch(row: Row, device: str) -> dict[str, Iterator[int]]:
    """Returns the settings that work, each compiled and past its first epochs."""
    torch.set_float32_matmul_precision("high" if row.tf32 else "highest")
    started = {}
    for name, (mode, graphs) in SETTINGS.items():
        epochs = torch_epochs(row, mode, graphs, device)
        try:
            next(epochs), next(epochs)
            started[name] = epochs
        except Exception:  # noqa: BLE001 (compilers raise all kinds, and the other settings must still run)
            print(f"PyTorch's setting '{name}' failed:\n{traceback.format_exc()}", file=sys.stderr)
    return started


def time_orient(args: argparse.Namespace, row: Row, *flags: str) -> float:
    flags += (f"--arch={row.architecture}", f"--batch={row.batch}", f"--rows={ROWS}", f"--time={args.seconds}s")
    result = json.loads(output_of(args.orient, "bench", f"--device={args.device}", "--json", *flags))
    return float(result["samples_per_second"])


def measure(args: argparse.Namespace, row: Row) -> bool:
    """Prints a row of the table, and reports whether every setting ran."""
    started = start_torch(row, args.device)
    timers: dict[str, Timer] = {name: partial(rate, epochs, args.seconds) for name, epochs in started.items()}
    timers["orient"] = partial(time_orient, args, row, f"--tf32={row.tf32}")
    if not row.tf32 and widths_of(row.architecture)[-1] > 32:  # narrower products never go to cuBLAS
        timers["no cuBLAS"] = partial(time_orient, args, row, "--no-cublas")
    rates = medians(timers, args.rounds)
    ratio = rates["orient"] / max(rates[name] for name in started)
    shown = {name: f"{value / 1000:,.0f}k" for name, value in rates.items()}
    cells = [row.architecture, str(row.batch), "TF32" if row.tf32 else "float32", shown["orient"]]
    cells += [shown.get("no cuBLAS", ""), *(shown.get(name, "failed") for name in SETTINGS)]
    complete = len(started) == len(SETTINGS)
    verdict = "missed" if ratio < row.target else "met" if complete else "unknown"
    cells += [f"**{ratio:.2f}**", f"{row.target} ({verdict})"]
    print("|", " | ".join(cells), "|", flush=True)
    return complete


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orient", help="the orient binary")
    parser.add_argument("--seconds", type=float, default=0.5, help="length of one measurement")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--warm", action="store_true", help="only fill torch.compile's cache")
    parser.add_argument("--row", type=int, choices=range(len(TABLE)), help="run one row, in this process")
    parser.add_argument("--device", default="cuda", help="cpu rehearses the settings that need no graphs")
    args = parser.parse_args()
    if args.row is not None and args.warm:
        start_torch(TABLE[args.row], args.device)
        return 0
    if args.row is not None:
        return 0 if measure(args, TABLE[args.row]) else 1

    # A process for each row, since a failed capture can spoil the one it is in.
    commands = [[sys.executable, *sys.argv, f"--row={row}"] for row in range(len(TABLE))]
    if args.warm:
        children = [subprocess.Popen(command) for command in commands]
        return max(child.wait() != 0 for child in children)
    print(f"Samples a second on {torch.cuda.get_device_name()}, with PyTorch {torch.__version__}\n")
    header = ["Network", "Batch", "Precision", "orient", "no cuBLAS", *SETTINGS, "x PyTorch's best", "Target"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|", flush=True)
    return max(subprocess.call(command) != 0 for command in commands)


if __name__ == "__main__":
    sys.exit(main())
