"""Checks that a table means the same whichever tool saved it.

One table of numbers, booleans, dates, text and gaps is written by pandas, pyarrow and openpyxl, and in the spellings
of R, Excel and Spark. A model is trained on each file, and must give the same predictions on all of them.

Usage: writers.py ORIENT
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from openpyxl.utils.datetime import CALENDAR_MAC_1904

Cell = float | bool | date | str | None
NAMES = ["size", "order", "member", "day", "seen", "colour", "passed"]
EMPTY_ROW = 17


def make_rows() -> list[list[Cell]]:
    """Each column casts a vote on the class, so that misreading any one changes some predictions."""
    draw = random.Random(1)
    rows: list[list[Cell]] = []
    for _ in range(240):
        size = None if draw.random() < 0.3 else round(draw.uniform(0, 2000), 2)
        order = 20240312 + draw.randrange(2)
        member = draw.choice([True, False, None])
        day = draw.choice([None, *[date(2023, 1, 1) + timedelta(days=draw.randrange(365))] * 9])
        seen = datetime.fromisoformat("2024-03-25") + timedelta(minutes=draw.randrange(24 * 60))
        colour = draw.choice(["red", 'the "dark, deep" blue', "grün", None])
        votes = [size is None, order % 2 == 1, member is True, day is not None and day.month > 6, seen.hour >= 12]
        rows.append([size, order, member, day, seen, colour, sum(votes) + (colour == "red") >= 3])
    rows[EMPTY_ROW] = [None] * len(NAMES)
    return rows


def write_with_pandas(rows: list[list[Cell]], folder: Path) -> None:
    frame = pd.DataFrame(rows, columns=NAMES)
    frame["day"] = pd.to_datetime(frame["day"])
    frame.to_csv(folder / "pandas.csv")
    frame.to_csv(folder / "pandas.csv.xz", sep=";", decimal=",", index=False)
    frame.to_excel(folder / "pandas.xlsx")
    frame.index = pd.Index(range(2000, 2000 - len(rows), -1)).astype(str)
    frame.to_parquet(folder / "pandas.parquet")


def write_with_pyarrow(rows: list[list[Cell]], folder: Path) -> None:
    table = pa.table({name: [row[j] for row in rows] for j, name in enumerate(NAMES)})
    pyarrow.csv.write_csv(table, folder / "pyarrow.csv")
    zoned = table["seen"].cast(pa.timestamp("ms", "Asia/Tokyo"))
    pq.write_table(table.set_column(NAMES.index("seen"), "seen", zoned), folder / "pyarrow.parquet")
    parts = folder / "spark.parquet"
    parts.mkdir()
    (parts / "_SUCCESS").touch()
    for number, first in enumerate(range(0, len(rows), 100)):
        pq.write_table(table.slice(first, 100), parts / f"part-{number:05}.snappy.parquet", flavor="spark")


def write_with_openpyxl(rows: list[list[Cell]], folder: Path) -> None:
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    sheet = book.active
    for row in [["Orders of the year"], [], NAMES, *rows]:
        sheet.append(row)
    sheet.merge_cells("A1:G1")
    book.save(folder / "openpyxl.xlsx")


def spell(cell: Cell, missing: str, day: str, instant: str, truth: Callable[[str], str]) -> str:
    if isinstance(cell, bool):
        return truth(str(cell))
    if isinstance(cell, date):
        return cell.strftime(instant if isinstance(cell, datetime) else day)
    return missing if cell is None else str(cell)


def backslashed(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'


def write_as_r(rows: list[list[Cell]], folder: Path) -> None:
    """As write.table does: spaces, and no name over the row names."""
    lines = [" ".join(map(backslashed, NAMES))]
    for number, row in enumerate(rows, 1):
        cells = [spell(cell, "NA", "%Y-%m-%d", '"%Y-%m-%d %H:%M:%S"', str.upper) for cell in row]
        cells = [backslashed(cell) if isinstance(cell, str) else text for cell, text in zip(row, cells, strict=True)]
        lines.append(" ".join([f'"{number}"', *cells]))
    (folder / "r.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def write_as_excel(rows: list[list[Cell]], folder: Path) -> None:
    for name, delimiter, day in [("us", ",", "%-m/%-d/%Y"), ("uk", ",", "%d/%m/%Y"), ("de", ";", "%d.%m.%Y")]:
        with open(folder / f"excel-{name}.csv", "w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file, delimiter=delimiter)
            writer.writerow(NAMES)
            empty: list[Cell] = [None] * len(NAMES)  # cells that were once used leave such a row at the end
            for row in [*rows, empty]:
                cells = [spell(cell, "", day, day + " %-H:%M", str.upper) for cell in row]
                writer.writerow([cells[0].replace(".", ",") if delimiter == ";" else cells[0], *cells[1:]])


def write_as_spark(rows: list[list[Cell]], folder: Path) -> None:
    parts = folder / "spark.csv"
    parts.mkdir()
    for number, first in enumerate(range(0, len(rows), 100)):
        lines = [",".join(NAMES)]
        for row in rows[first : first + 100]:
            cells = [spell(cell, "", "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.000Z", str.lower) for cell in row]
            lines.append(",".join(backslashed(cell) if '"' in cell else cell for cell in cells))
        (parts / f"part-{number:05}-c000.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")


def orient(*args: str | Path) -> str:
    command = [sys.argv[1], *map(str, args), "--quiet", "--json", "--device=cpu", "--threads=1"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def predictions_by(training: Path, tables: list[Path], models: Path) -> list[str]:
    """Trains on one file, and returns the predictions, which every file must give alike."""
    model = models / f"{training.name}.safetensors"
    accuracy = json.loads(orient("train", training, "--out", model))["train_accuracy"]
    assert accuracy > 0.95, f"{training.name} trains to {accuracy}"
    results = {table: json.loads(orient("predict", model, table)) for table in tables}
    for table, result in results.items():
        assert not result["warnings"], f"{training.name}, then {table.name}: {result['warnings']}"
        assert result["predictions"] == results[training]["predictions"], f"{training.name}, then {table.name}"
    return [label.lower() for label in results[training]["predictions"]]


def main() -> None:
    rows = make_rows()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as models:
        writers = write_with_pandas, write_with_pyarrow, write_with_openpyxl, write_as_r, write_as_excel, write_as_spark
        for write in writers:
            write(rows, Path(folder))
        tables = sorted(Path(folder).iterdir())
        with ThreadPoolExecutor(2) as pool:
            answers = list(pool.map(lambda table: predictions_by(table, tables, Path(models)), tables))
    for table, answer in zip(tables, answers, strict=True):
        assert len(answer) == len(rows), f"{table.name} has {len(answer)} rows"
        assert answer == answers[0], f"{table.name} trains another model than {tables[0].name}"
    print(f"{len(tables)} files of one table give the same predictions, whichever is trained on")


if __name__ == "__main__":
    main()
