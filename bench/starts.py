"""Trains networks on the nested cubes from random weights with default settings, and gives their test accuracy.

usage: python bench/starts.py ./orient [--seeds N] [--only GROUP] [--threads N]
"""

import argparse
import json
import statistics
import subprocess

# The two kinds of settings were chosen on the first two groups, and the third played no part in that.
GROUPS = {
    "paper": [
        ("dim=4,levels=2", "4-12-256-8"),
        ("dim=4,levels=2", "4-18-256-8"),
        ("dim=4,levels=2", "4-12-50-50-8"),
    ],
    "large": [
        ("dim=6,levels=2", "6-18-50-50-32"),
        ("dim=6,levels=2,samples=20", "6-36-128-128-32"),
        ("dim=6,levels=2,samples=20,rotate=3", "6-18-50-50-32"),
        ("dim=8,levels=2,samples=2,rotate=3", "8-64-128-128"),
        ("dim=4,levels=3,samples=20,rotate=3", "4-128-128-8"),
        ("dim=5,levels=3,samples=10,rotate=3", "5-256-128-16"),
        ("dim=2,levels=4,rotate=3", "2-128-128-2"),
        ("dim=10,levels=2,samples=1,rotate=3", "10-80-256-512"),
    ],
    "unseen": [
        ("dim=5,levels=2,rotate=11", "5-15-64-64-16"),
        ("dim=7,levels=2,samples=5,rotate=12", "7-42-128-64"),
        ("dim=3,levels=3,rotate=13", "3-64-64-4"),
        ("dim=3,levels=4,samples=20,rotate=14", "3-192-96-4"),
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orient")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", choices=GROUPS)
    parser.add_argument("--threads", default="0")
    args = parser.parse_args()
    print("| Problem | Network | Median | Range | Gentle |\n|---|---|---|---|---|")
    for group in [args.only] if args.only else GROUPS:
        for spec, network in GROUPS[group]:
            accuracies, gentle = [], 0
            for seed in range(1, args.seeds + 1):
                command = [args.orient, "train", f"cubes:{spec}", "--arch", network, "--seed", str(seed)]
                run = subprocess.run(
                    [*command, "--threads", args.threads, "--json"], capture_output=True, text=True, check=True
                )
                accuracies.append(json.loads(run.stdout)["test_accuracy"])
                gentle += "gentle" in run.stderr
            print(
                f"| `{spec}` | {network} | {statistics.median(accuracies):.2%} "
                f"| {min(accuracies):.2%} to {max(accuracies):.2%} | {gentle} of {args.seeds} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
