"""Benchmarks print Markdown tables, which the docs take as they are."""


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def head(*titles):
    row(*titles)
    print("|---" * len(titles) + "|")
