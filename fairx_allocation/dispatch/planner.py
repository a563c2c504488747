"""Asks the policy when a review is due, and carries out what the rules allow of its answer."""

import math
from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np

from fairx_allocation.dispatch.charging import Charging
from fairx_allocation.dispatch.focus import AROUND, LARGE, Focus
from fairx_allocation.dispatch.records import REVOCABLE, Record, Status
from fairx_allocation.dispatch.review import Choice, Review
from fairx_allocation.dispatch.roster import Member
from fairx_allocation.dispatch.router import Router
from fairx_allocation.dispatch.survey import Hearing, survey_backlog, survey_fleet
from fairx_allocation.dispatch.tasks import Tasks
from fairx_allocation.dispatch.waiting import reasons_to_wait, why_no_robot
from fairx_allocation.dispatch.window import TURN, Window
from fairx_allocation.model.site import Site
from fairx_allocation.policy import compiler
from fairx_allocation.policy.fairness import within_reach
from fairx_allocation.policy.history import MEMORY, History
from fairx_allocation.policy.ledger import Ledger
from fairx_allocation.policy.rules import Bar, bars
from fairx_allocation.policy.scored import ScoredPolicy
from fairx_allocation.policy.situation import NONE, Decision, Policy, Situation, check_decision

MAX_REDIRECTIONS = 4
MANY_PAIRS = 60_000  # from which a shortlist is quicker than scoring them all
WHOLE_EVERY = 0.25  # trips between reviews of all of a large fleet


def is_pinned_down(record: Record) -> bool:
    return bool(record.robot) and record.redirections >= MAX_REDIRECTIONS


class Planner:
    def __init__(
        self,
        site: Site,
        policy: Policy,
        tasks: Tasks,
        ledger: Ledger,
        hearing: Hearing | None,
        live: bool,
        review_every: float,
    ) -> None:
        self.site = site
        self.policy = policy
        self.tasks = tasks
        self.ledger = ledger
        self.hearing = hearing
        self.review_every = review_every
        self.review: Review | None = None  # of the last plan, if the policy was asked
        self.history = History(site.floor)
        self.hopeful = False  # whether some robot could take a task that now waits
        self.charging = Charging(site)
        self.window = Window(tasks)
        self.router = Router(ledger, background=live)
        self._new = deque((record.task for record in tasks.all.values()), MEMORY + 1)
        self.reviewed: Sequence[Member] = ()  # by the last plan
        self.focus: Focus | None = None  # of a large fleet, as of its last whole review
        self._hopeless: set[str] = set()  # tasks that no robot could do then
        self._trip, self._free = 0.0, 0  # at the last review: a typical trip; robots without a task
        self._review_at = self._whole_at = -math.inf  # the next review of all, and the last
        self._stirred: dict[str, None] | None = None  # the robots around which a review is due

    def learn(self, record: Record) -> None:
        self._new.append(record.task)
        self.window.arrived(record)
        self.hopeful = True  # until a review finds otherwise
        self.review_near()

    def review_near(self, *names: str) -> None:
        self._stirred = (self._stirred or {}) | dict.fromkeys(names)

    def review_all(self) -> None:
        self._review_at = -math.inf

    @property
    def due_at(self) -> float:
        return self._review_at if self._stirred is None else -math.inf

    def plan(self, members: Mapping[str, Member], now: float) -> list[Choice]:
        """Review as little of the fleet as will do, and return the new assignments."""
        names, self._stirred = list(self._stirred or ()), None
        choices: list[Choice] = []
        if now < self._review_at and (nearby := self._plan_nearby(names, now)):
            choices, review_in = nearby
            if not self._left_waiting():
                whole_at = max(self._whole_at + WHOLE_EVERY * self._trip, now)
                self._review_at = min(self._review_at, now + review_in, whole_at)
                return choices
        more, review_in = self._plan_whole(list(members.values()), now)
        if self.tasks.open or any(member.warning for member in members.values()):
            review_in = min(review_in, self.review_every)
        self._whole_at, self._review_at = now, now + review_in
        return choices + more

    def _plan_whole(self, everyone: Sequence[Member], now: float) -> tuple[list[Choice], float]:
        """Return the new assignments, and in how many seconds to plan again at the latest."""
        present = [member for member in everyone if not member.away]
        members = [member for member in present if self._may_work(member, now)]
        records = self._open_records({member.robot.name for member in members}, present, now)
        self.reviewed, self._hopeless = everyone, set()
        local = isinstance(self.policy, ScoredPolicy) and len(members) > LARGE
        self.hopeful, self.review = False, None
        self.charging.rest(self._chargeable(everyone, now))
        choices: list[Choice] = []
        review_in, self.charging.wanting, self.charging.summoned = math.inf, set(), set()
        if members and (records or self.site.parks):
            choices, review_in = self._decide(members, everyone, records, now)
        elif not members:
            reason = why_no_robot(everyone)
            for record in records:
                self.tasks.note(record, Status.WAITING, reason)
        self.charging.send(self._chargeable(everyone, now), everyone, now)
        routed = self.review and self.review.situation.routes
        self.focus = Focus(members) if local and not routed else None
        free = sum(
            one.robot.on_duty <= now and one.robot.name not in self.tasks.held for one in members
        )
        if choices or free != self._free:
            self.window.stir()
        self._free = free
        if self.window.unseen:
            self.hopeful, review_in = True, min(review_in, TURN)
        return choices, review_in

    def _plan_nearby(self, names: Sequence[str], now: float) -> tuple[list[Choice], float] | None:
        """Review only the named robots, and those near them or a waiting task, if that will do."""
        focus, tasks = self.focus, self.tasks
        if not focus or len(tasks.unheld) > len(self._hopeless) + LARGE:
            return None
        unheld = [one for key, one in tasks.unheld.items() if key not in self._hopeless]
        waiting = [record for record in unheld if not self._blocked(record)]
        crowded = AROUND * (len(waiting) + len(names)) > len(focus.members)
        if crowded or any(record.shunned for record in waiting):
            return None
        near = focus.around([(one.task.at, one.task.skills) for one in waiting], names, now)
        members = [member for member in near if self._may_work(member, now)]
        chargeable = self._chargeable(members, now)
        resting = [member.resting for member in chargeable]
        self.charging.rest(chargeable)
        if resting != [member.resting for member in chargeable]:
            return None  # chargers are given out among all
        held = (tasks.held.get(member.robot.name) for member in members)
        records = [one for one in held if one and one.status is Status.ASSIGNED] + waiting
        records = [record for record in records if not is_pinned_down(record)]
        self.review, self.reviewed, self.hopeful = None, members, bool(waiting)
        if not (members and records):
            return [], math.inf
        others = focus.on_duty(now) - sum(member.robot.on_duty <= now for member in members)
        engaged = len(tasks.held) - sum(one.robot.name in tasks.held for one in members)
        return self._decide(members, members, records, now, (max(others, 1), engaged))

    def _left_waiting(self) -> bool:
        """Return whether the last review has left a task that a robot elsewhere might take."""
        if not self.review:
            return self.hopeful
        situation, _, decision = self.review
        return any(
            task.id in self.tasks.unheld and column not in decision.reserved
            for column, task in enumerate(situation.backlog.tasks)
        )

    def _open_records(
        self, working: set[str], present: Sequence[Member], now: float
    ) -> list[Record]:
        """Return the tasks that the policy may give or take, oldest first."""
        records = []
        for record in self.window.records(now, self.site.objective.age_limit):
            if record.status not in REVOCABLE:
                continue
            if record.robot and record.robot not in working:
                if all(member.robot.name != record.robot for member in present):
                    continue  # not heard since a restart
                self.tasks.requeue(record, f"the shift of {record.robot} ended")
            if not self._blocked(record) and not is_pinned_down(record):
                records.append(record)
        return records

    def _decide(
        self,
        members: Sequence[Member],
        everyone: Sequence[Member],
        records: Sequence[Record],
        now: float,
        elsewhere: tuple[int, int] = (0, 0),
    ) -> tuple[list[Choice], float]:
        self.history = self.history.plus(*self._new)
        self._new.clear()
        robots = [member.robot for member in members]
        backlog = survey_backlog(records, self.tasks, now)
        balance = self.ledger.balance(robots, of_all=bool(elsewhere[0]))
        fleet = survey_fleet(
            members, self.tasks.held, backlog, balance, self.site.floor, now, self.hearing
        )
        price = self.ledger.price if self.site.fairness.threshold else 0.0
        aim = within_reach(self.site.fairness.threshold, self.ledger.least_spread)
        taken = [member.parked for member in everyone if member.parked != NONE]
        situation = Situation(now, self.site, fleet, backlog, self.history, price, taken, aim)
        situation.elsewhere, table = elsewhere, bars(situation)
        allowed = table == Bar.NONE
        if isinstance(self.policy, ScoredPolicy):
            if self.policy.routed:
                situation.routes = self.router.routes(situation, allowed)
            if allowed.size > MANY_PAIRS and not situation.routes:
                situation.shortlisted = compiler.ready(wait=not self.router.background)
        decision = self.policy.decide(situation, allowed)
        check_decision(decision, situation, self.policy)
        self.review = Review(situation, table, decision)
        self._trip = situation.trip if self.history.tasks else 0.0
        choices = self._assign(self.review, records, members)
        for record, servable, reason in reasons_to_wait(situation, table, decision, records):
            self.tasks.note(record, Status.WAITING, reason)
            self.hopeful |= servable
            if not servable:
                self._hopeless.add(record.task.id)
        self._park(decision, members, everyone)
        if self.site.chargers:
            waiting = np.array([record.status is Status.WAITING for record in records], bool)
            self.charging.note_needs(situation, table, waiting, members)
            self.hopeful |= bool(self.charging.wanting)
        shifts = [robot.on_duty - now for robot in robots if robot.on_duty > now]
        # The floor keeps rounding errors from asking for a review at this same instant.
        return choices, max(1e-6, min([decision.review_in, *shifts]))

    def _assign(
        self, review: Review, records: Sequence[Record], members: Sequence[Member]
    ) -> list[Choice]:
        situation, table, decision = review
        fleet = situation.fleet
        columns = {  # by robot, so that none gets two tasks
            row: column
            for column, row in decision.assigned.items()
            if table[row, column] == Bar.NONE and not fleet.busy[row]
        }
        for row, column in enumerate(fleet.holding.tolist()):
            if column != NONE and columns.get(row) != column:
                records[column].redirections += 1
                self.tasks.requeue(records[column])
        fresh = {row: column for row, column in columns.items() if not records[column].attempt}
        self.ledger.steer(situation, table == Bar.NONE, fresh)
        choices = []
        for row, column in columns.items():
            record, member = records[column], members[row]
            if record.status is Status.WAITING:
                self.tasks.assign(record, member.robot.name)
                member.clear_errands()
                choices.append(Choice(review, row, column, record.attempt))
        return choices

    def _park(
        self, decision: Decision, members: Sequence[Member], everyone: Sequence[Member]
    ) -> None:
        for row, place in decision.parking.items():
            member = members[row]
            taken = any(other.parked == place for other in everyone)
            engaged = member.charger != NONE or member.robot.name in self.tasks.held
            if not (taken or engaged or self.site.return_home):
                member.clear_errands()
                member.parked = place

    def _blocked(self, record: Record) -> bool:
        if blocker := record.task.after and self.tasks.blocker(record):
            self.tasks.note(record, Status.WAITING, f"it follows {blocker}, which is not done")
        return bool(blocker)

    def _may_work(self, member: Member, now: float) -> bool:
        record = self.tasks.held.get(member.robot.name)
        stranded = record is not None and record.status is Status.STRANDED
        return now <= member.robot.off_duty and not stranded

    def _chargeable(self, everyone: Sequence[Member], now: float) -> list[Member]:
        return [
            member
            for member in (everyone if self.site.chargers else ())
            if member.mobile
            and member.robot.battery
            and member.robot.on_duty <= now
            and member.robot.name not in self.tasks.held
        ]
