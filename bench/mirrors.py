"""The test error of `orient autoencode` with its defaults, over PCA's, on a folder of tables.

The folder holds NAME.train.csv and NAME.test.csv. Each figure is a ratio for one seed, counted from 1.
With --old, the error is also set beside that of another build, for the seeds at which that build beat PCA.
"""

import argparse
import json
import subprocess
from pathlib import Path


def errors(binary: str, train: Path, seed: int) -> tuple[float, float]:
    """The test error of the model, and that of PCA."""
    test = train.with_name(train.name.replace(".train.", ".test."))
    command = [binary, "autoencode", str(train), "--test", str(test), "--seed", str(seed), "--device", "cpu"]
    done = subprocess.run([*command, "--json", "--quiet"], stdout=subprocess.PIPE, check=True)
    result = json.loads(done.stdout)
    return result["test_mse"], result["pca_test_mse"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orient", help="the orient binary")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--old", help="another orient binary")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    print("| Data | Over PCA's | Over the old build's, where that beat PCA |\n|---|---|---|")
    for train in sorted(args.folder.glob("*.train.csv")):
        over_pca, over_old = [], []
        for seed in range(1, args.seeds + 1):
            error, pca = errors(args.orient, train, seed)
            old = errors(args.old, train, seed)[0] if args.old else pca
            over_pca.append(f"{error / pca:.3f}")
            over_old.append(f"{error / old:.3f}" if old < pca else "-")
        name = train.name.removesuffix(".train.csv")
        print(f"| {name} | {' '.join(over_pca)} | {' '.join(over_old)} |", flush=True)


if __name__ == "__main__":
    main()
