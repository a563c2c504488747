"""`fairx explain`."""

import json
import math
from argparse import Namespace

from fairx_allocation.cli.tables import print_table, standing
from fairx_allocation.explain.answers import ASSIGNMENT, WAITING, Explanation, Question

LISTED = 8

Found = tuple[str, str, Explanation | None]  # a task's status and reason, and the explanation


def explain(options: Namespace) -> int:
    question = Question(options.name, options.instead_of, options.at)
    status, reason, why = (from_run if options.run else from_fleet)(options, question)
    state = standing(options.name, status, reason)
    why = why or Explanation(WAITING, options.name, 0, "", 0.0, state)
    if options.json:
        print(json.dumps(document(why) | {"status": status or None, "reason": reason}, indent=2))
        return 0
    print(f"{why.text}\n{state}" if status and why.kind == ASSIGNMENT else why.text)
    if why.reasons:
        listed = list(why.reasons.items())[:LISTED]
        rest = why.margin - sum(part for _, part in listed)
        parts = [*listed, ("all else", rest), ("margin", why.margin)]
        print()
        rows = [[name, f"{part:+.2f}"] for name, part in parts]
        print_table([["reason", "seconds of waiting"], *rows], numbers=True)
    if why.excluded:
        print()
        print_table([["excluded", "because"], *why.excluded.items()])
    return 0


def document(why: Explanation) -> dict[str, object]:
    clarity = {
        key: None if math.isnan(value) else value for key, value in why.clarity._asdict().items()
    }
    return vars(why) | {
        "robot": why.robot or None,
        "reasons": [{"name": name, "relevance": part} for name, part in why.reasons.items()],
        "remainder": why.remainder,
        "clarity": clarity,
    }


def from_run(options: Namespace, question: Question) -> Found:
    from fairx_allocation.journal.questions import answer  # slow to load, and not needed live
    from fairx_allocation.journal.reader import read_journal
    from fairx_allocation.simulation.folder import JOURNAL, check_run, scenario_of

    check_run(options.run, JOURNAL)
    with read_journal(options.run / JOURNAL) as journal:
        record, why = answer(
            journal, question, journal.time(), lambda: scenario_of(options.run).site
        )
    return (record.status.value, record.reason, why) if record else ("", "", why)


def from_fleet(options: Namespace, question: Question) -> Found:
    from fairx_allocation.cli.operate import reach  # --run must work without ROS

    with reach(options) as fleet:
        return fleet.explain(question)
