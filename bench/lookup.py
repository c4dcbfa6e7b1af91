"""Prediction by look-up beside SciPy's k-d tree on the centres of the nested cubes.

Both classify rows drawn from the clusters in random order, on the same number
of threads. The tree gets its best leaf size, and is timed on a sample of the
rows. Neither is timed building, loading or reading; the whole `orient eval`
command, which does the last two, is shown as well.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

RADIUS = 0.7


def clusters(dim: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The centres of two levels of cubes, and their classes."""
    digits = np.arange(4**dim)[:, None] >> 2 * np.arange(dim) & 3
    return (2 * digits - 3).astype(np.float64), ((digits[:, 1:] ^ digits[:, :1]) & 1) @ (1 << np.arange(dim - 1))


def tree_rate(tree: KDTree, rows: NDArray[np.float64], truth: NDArray[np.int64], threads: int) -> float:
    began = time.perf_counter()
    _, nearest = tree.query(rows, workers=threads)
    seconds = time.perf_counter() - began
    if not np.array_equal(nearest, truth):
        raise SystemExit("the tree put a row in the wrong cluster")
    return len(rows) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("orient", help="the orient binary")
    parser.add_argument("--dim", type=int, default=10)
    parser.add_argument("--rows", type=int, default=1 << 20)
    parser.add_argument("--tree-rows", type=int, default=20_000)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    centres, classes = clusters(args.dim)
    random = np.random.default_rng(1)
    picked = random.integers(len(centres), size=args.rows)
    sphere = random.normal(size=(args.rows, args.dim + 2))  # less two coordinates, it is uniform in a ball
    rows = centres[picked] + RADIUS * sphere[:, : args.dim] / np.linalg.norm(sphere, axis=1, keepdims=True)

    with tempfile.TemporaryDirectory() as scratch:
        model, data = str(Path(scratch, "model")), str(Path(scratch, "rows.npy"))
        np.save(data, np.column_stack([rows, classes[picked]]).astype(np.float32))
        spec = f"cubes:dim={args.dim},levels=2,samples=1,test=0"
        subprocess.run([args.orient, "construct", spec, "--out", model], check=True, stdout=subprocess.DEVNULL)
        line = [args.orient, "eval", model, data, "--time", "--device", "cpu", "--threads", str(args.threads), "--json"]
        line.append("--quiet")
        began = time.perf_counter()
        result = json.loads(subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout)
        whole = args.rows / (time.perf_counter() - began)
    if result["accuracy"] != 1:
        raise SystemExit(f"look-up had an accuracy of {result['accuracy']}")

    sample = slice(args.tree_rows)
    tree = max(tree_rate(KDTree(centres, size), rows[sample], picked[sample], args.threads) for size in (2, 8, 32))
    print(f"{len(centres):,} clusters, {args.threads} thread(s)")
    for name, rate in ("k-d tree", tree), ("look-up", result["rows_per_second"]), ("whole command", whole):
        print(f"{name:<14}{rate:>14,.0f} rows/s{rate / tree:>9.1f}x")


if __name__ == "__main__":
    main()
