"""Reading speed of two builds of orient, in each format.

Each file is read by `orient inspect` with the two builds in turn, and the least processor time of several runs
is kept. Start-up, measured on a tiny file, is taken off. It needs pandas, pyarrow and openpyxl.
"""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd


def write_files(folder: Path, rows: int) -> list[Path]:
    draw = np.random.default_rng(1)
    numbers = pd.DataFrame(draw.normal(size=(rows, 6)).round(5), columns=list("abcdef"))
    numbers["class"] = draw.integers(3, size=rows)
    mixed = numbers.drop(columns=["d", "e", "f"]).mask(draw.random((rows, 4)) < [0.05, 0.05, 0, 0])
    mixed.insert(0, "colour", draw.choice(["red", "dark, blue", "green"], size=rows))
    mixed.insert(0, "member", draw.random(rows) < 0.5)
    mixed.insert(0, "day", pd.Timestamp("2023-01-01") + pd.to_timedelta(draw.integers(700, size=rows), unit="D"))
    for name, frame in {"numbers": numbers, "mixed": mixed}.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
        frame.to_parquet(folder / f"{name}.parquet", index=False)
        frame[: rows // 25].to_excel(folder / f"{name}.xlsx", index=False)
    numbers.to_csv(folder / "numbers.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1})
    np.savez(folder / "numbers.npz", X=numbers.iloc[:, :-1].to_numpy(), y=numbers["class"].to_numpy())
    return sorted(folder.iterdir())


def seconds(orient: str, file: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([orient, "inspect", file, "--quiet"], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def least_seconds(builds: list[str], file: Path, runs: int) -> list[float]:
    times = [[seconds(build, file) for build in builds] for _ in range(runs)]
    return [min(column) for column in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("orient")
    parser.add_argument("earlier", help="the build to compare with")
    parser.add_argument("--rows", type=int, default=400_000)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    builds = [args.orient, args.earlier]
    with tempfile.TemporaryDirectory() as name:
        files = write_files(Path(name), args.rows)
        tiny = Path(name) / "tiny.csv"
        tiny.write_text("a,class\n1,x\n")
        start = least_seconds(builds, tiny, args.runs)
        print(f"{'file':<18}{'now (s)':>9}{'earlier':>9}{'ratio':>7}")
        print(f"{'start-up':<18}{start[0]:9.3f}{start[1]:9.3f}{start[0] / start[1]:7.2f}")
        for file in files:
            now, earlier = np.subtract(least_seconds(builds, file, args.runs), start)
            print(f"{file.name:<18}{now:9.3f}{earlier:9.3f}{now / earlier:7.2f}")


if __name__ == "__main__":
    main()
