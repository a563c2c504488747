"""Figures as aligned text."""

from collections.abc import Mapping, Sequence

from fairx_allocation.dispatch.records import Record, Status

COLUMNS = {
    "done": ("done", "{:g}"),
    "unfinished": ("unfinished", "{:g}"),
    "mean_wait": ("mean wait", "{:.1f} s"),
    "p95_wait": ("p95 wait", "{:.1f} s"),
    "jain": ("fairness (Jain)", "{:.3f}"),
    "distance": ("distance", "{:.0f} m"),
}
LISTED = 10


def print_table(rows: Sequence[Sequence[str]], numbers: bool = False) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for first, *rest in rows:
        pad = str.rjust if numbers else str.ljust
        cells = (pad(cell, width) for cell, width in zip(rest, widths[1:], strict=True))
        print("  ".join([first.ljust(widths[0]), *cells]).rstrip())


def print_figures(by_policy: Mapping[str, Mapping[str, float]]) -> None:
    print_table(figure_rows(by_policy), numbers=True)


def figure_rows(by_policy: Mapping[str, Mapping[str, float]]) -> list[list[str]]:
    rows = [["policy", *(title for title, _ in COLUMNS.values())]]
    for policy, figures in by_policy.items():
        cells = (
            form.format(figures[key]) if key in figures else "-"
            for key, (_, form) in COLUMNS.items()
        )
        rows.append([policy, *cells])
    return rows


def print_unfinished(records: Sequence[Record]) -> None:
    left = [record for record in records if record.status is not Status.DONE]
    for record in left[:LISTED]:
        print(standing(record.task.id, record.status.value, record.reason))
    if len(left) > LISTED:
        print(f"... and {len(left) - LISTED} more that are not done")


def standing(task_id: str, status: str, reason: str) -> str:
    return f"{task_id} is {status}{': ' if reason else ''}{reason}."
