"""Writing results."""

import csv
import json
import re
from collections.abc import Iterable
from pathlib import Path

FORMULA = re.compile(r"[=+\-@].*[^\d.]|=")


def write_json(path: Path, document: object) -> None:
    path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    def cell(value: object) -> object:
        if isinstance(value, str) and FORMULA.match(value):
            return f"'{value}"  # or a spreadsheet would run it
        return round(value, 4) if isinstance(value, float) else value

    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(cell, row) for row in rows)
