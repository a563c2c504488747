"""Whole runs of a named policy."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from fairx_allocation.dispatch.book import Book, Step
from fairx_allocation.dispatch.records import Record
from fairx_allocation.journal.narrator import Narrator
from fairx_allocation.journal.reader import Event, events_of
from fairx_allocation.journal.store import Journal
from fairx_allocation.model.scenario import Scenario
from fairx_allocation.model.writing import write_csv
from fairx_allocation.policy.baselines import IdleRule
from fairx_allocation.policy.catalog import make_policy, network_of
from fairx_allocation.policy.situation import Policy
from fairx_allocation.simulation.body import Move
from fairx_allocation.simulation.events import Simulator
from fairx_allocation.simulation.figures import Figures, summarize_run
from fairx_allocation.simulation.folder import JOURNAL, MOVES, write_results, write_trail
from fairx_allocation.simulation.trail import Trail

BATCH = 20  # explanations to a transaction


def evaluate(scenario: Scenario, policy: Policy) -> Figures:
    return summarize_run(scenario, Simulator(scenario, policy).run())


def at_its_best(scenario: Scenario, name: str) -> Policy:
    """Return the named policy; a rule that needs notice gets, with hindsight, the best."""
    policy = make_policy(name)
    longest = max((task.ready - task.release for task in scenario.tasks), default=0.0)
    if not isinstance(policy, IdleRule) or not longest:
        return policy

    def badness(rule: Policy) -> tuple[float, float]:
        figures = evaluate(scenario, rule)
        return figures["unfinished"], figures.get("mean_wait", 0.0)

    notices = [0.0, *(longest * 0.7**step for step in range(8))]
    return min((replace(policy, notice=notice) for notice in notices), key=badness)


def simulate(scenario: Scenario, policy: Policy, folder: Path) -> tuple[Figures, list[Record]]:
    """Run the event simulator and fill a prepared folder."""
    with closing(Journal(folder / JOURNAL, durable=False)) as journal:
        narrator = Narrator(journal, network_of(policy), aloud=False)
        trail = Trail(scenario, network_of(policy))
        events: list[Event] = []

        def record(book: Book, step: Step, now: float) -> None:
            events.extend(events_of(step.changed, now))
            narrator.note(book, step, now)
            trail.note(book, step, now)
            if len(narrator.pending) >= BATCH:
                narrator.tell()

        run = Simulator(scenario, policy, saved=journal.saved, observer=record).run()
        narrator.tell()
        journal.write(run.records, events, journal.saved.ledger)  # nothing was promised meanwhile
    figures = summarize_run(scenario, run) | narrator.tally.figures()
    write_csv(folder / MOVES, Move._fields, sorted(run.moves))
    write_trail(folder, trail.robots, trail.importance())
    write_results(folder, scenario, run.records, figures)
    return figures, run.records
