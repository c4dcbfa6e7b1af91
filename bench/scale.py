"""How orient's training cost grows with the nested cubes, and how it bears a hostile machine. Linux only."""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

CUBES = [(4, 1), (8, 1), (3, 2), (4, 2), (6, 2), (7, 2), (8, 2), (3, 3), (4, 3), (5, 3)]
ROWS = 65536


def train(orient: str, *args: str) -> tuple[dict[str, str], list[float], int]:
    """Returns the result, the seconds of each epoch, and the peak resident bytes."""
    with tempfile.TemporaryDirectory() as folder:
        metrics, result = Path(folder, "metrics"), Path(folder, "result")
        with result.open("w") as out:
            command = [orient, "train", *args, "--device=cpu", "--json", "--quiet", f"--metrics={metrics}"]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=out).pid, 0)
        if status != 0:
            sys.exit(f"{command} failed")
        records = map(json.loads, metrics.read_text().splitlines())
        ends = [record["seconds"] for record in records if not record.get("interim")]
        epochs = [end - start for start, end in zip([0.0, *ends], ends, strict=False)]
        return json.loads(result.read_text()), epochs, 1024 * usage.ru_maxrss


def cubes(orient: str) -> None:
    header = ["Dimension", "Levels", "Network", "Weights", "Seconds an epoch", "Peak MiB"]
    header += ["Dense: seconds", "Peak MiB", "ns a weight and row"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for dim, levels in CUBES:
        clusters = 2 ** (dim * levels)
        spec = f"cubes:dim={dim},levels={levels},samples={ROWS // clusters},test=1"
        costs = []
        for sparse in ("auto", "off"):
            result, epochs, peak = train(orient, spec, "--batch=4096", "--epochs=3", f"--sparse={sparse}")
            seconds, weights = statistics.median(epochs), int(result["weights"])
            costs += [f"{seconds:.3g}", f"{peak / 2**20:.0f}"]
        costs.append(f"{1e9 * seconds / weights / ROWS:.3f}")
        print(f"| {dim} | {levels} | {result['architecture']} | {weights:,} | {' | '.join(costs)} |", flush=True)


def long_run(orient: str) -> None:
    """Saturated units give gradients of 0, so Adam's moments decay through the denormal numbers."""
    _, epochs, _ = train(orient, "cubes", "--epochs=400", "--loss=mse")
    quarters = [statistics.median(epochs[start : start + 100]) for start in range(0, 400, 100)]
    print("Milliseconds an epoch in each quarter of 40,000 steps:", *(f"{1000 * q:.1f}" for q in quarters))


@contextlib.contextmanager
def busy(processes: int) -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(processes)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def threads_against_none(orient: str, *launcher: str) -> str:
    def rate(threads: int) -> float:
        command = [*launcher, orient, "bench", "--device=cpu", "--json", f"--threads={threads}"]
        return float(json.loads(subprocess.check_output(command))["samples_per_second"])

    ratios = [rate(os.cpu_count() or 1) / rate(1) for _ in range(3)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def contention(orient: str) -> None:
    print("4-12-256-8 at batch 256, the speed with a thread for each core over that with one thread:")
    for processes in (0, 1, 2 * (os.cpu_count() or 1)):
        with busy(processes):
            print(f"  beside {processes} busy processes: {threads_against_none(orient)}", flush=True)
    print(f"  confined to one core: {threads_against_none(orient, 'taskset', '-c', '0')}")


def main() -> None:
    parts = {"cubes": cubes, "long-run": long_run, "contention": contention}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orient", help="the orient binary")
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    for name, part in parts.items():
        if args.only in (None, name):
            part(args.orient)


if __name__ == "__main__":
    main()
