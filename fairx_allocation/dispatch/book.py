"""The allocator's state machine: events and the time go in, changes and assignments come out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from fairx_allocation.dispatch.charging import ON_THE_SPOT
from fairx_allocation.dispatch.messages import CHARGER, Assignment, Order, Phase, Report
from fairx_allocation.dispatch.planner import Planner
from fairx_allocation.dispatch.records import REVOCABLE, Record, Status
from fairx_allocation.dispatch.review import Choice
from fairx_allocation.dispatch.rivalry import Rivalry
from fairx_allocation.dispatch.roster import Member, Pauses
from fairx_allocation.dispatch.survey import Hearing, way_ahead
from fairx_allocation.dispatch.tasks import Tasks
from fairx_allocation.model.checks import MAX_ROBOTS, InputError
from fairx_allocation.model.robot import Robot
from fairx_allocation.model.site import Site
from fairx_allocation.model.task import Task, reward
from fairx_allocation.policy.fairness import per_metre
from fairx_allocation.policy.ledger import Ledger
from fairx_allocation.policy.situation import NONE, Policy

IDLE = Order()
CHARGE_STEP = 0.02  # a change of charge that is worth a new decision
FORGET_AFTER = 3600.0  # seconds of silence after which a robot has left the fleet
PAUSED = "is paused"


@dataclass(frozen=True)
class Timing:
    """Seconds. The defaults suit a link that loses nothing and robots that keep to plan."""

    lease: float = math.inf
    lost_after: float = math.inf
    review: float = math.inf  # the longest that a decision stands while tasks are open
    live: bool = False  # time passes while routes are planned, so no decision waits for them


@dataclass
class Saved:
    """What outlives a run of the allocator."""

    journal: str = "unsaved"
    epoch: int = 1
    records: Sequence[Record] = ()
    ledger: Ledger = field(default_factory=Ledger)
    pauses: Pauses = field(default_factory=Pauses)


@dataclass
class Step:
    """Journal the changes before publishing any of this."""

    changed: list[Record]
    assignments: list[Assignment]
    choices: list[Choice]
    planned: bool = False


class Book:
    """In the order of a task's life; then time and lost robots; then an operator's commands."""

    def __init__(
        self,
        site: Site,
        policy: Policy,
        saved: Saved,
        timing: Timing,
        hearing: Hearing | None = None,
    ) -> None:
        self.site = site
        self.timing = timing
        self.journal, self.epoch, self.ledger = saved.journal, saved.epoch, saved.ledger
        self.pauses = saved.pauses
        self.tasks = Tasks(saved.records)
        self.members: dict[str, Member] = {}
        self.planner = Planner(
            site, policy, self.tasks, self.ledger, hearing, timing.live, timing.review
        )
        self.rivalry = Rivalry(self.journal, timing.lost_after)
        self.wake_at = math.inf
        self._check_at, self._grant_at = -math.inf, math.inf
        self._heard: dict[str, Member] = {}  # since the last step
        self._arrived: dict[str, Member] = {}
        self._pauses_seen, self._attended = self.pauses, True
        self._listening_since: float | None = None
        self._sequence = 0
        self._sent: dict[str, tuple[str, Order]] = {}

    @property
    def present(self) -> list[Member]:
        return [member for member in self.members.values() if not member.away]

    def submit(self, task: Task, origin: float, now: float) -> bool:
        """Return whether the task is new. Its own times count from `origin`."""
        if new := self.tasks.add(task, origin, now):
            self.planner.learn(self.tasks.all[task.id])
        return new

    def step(self, now: float, plan: bool = True) -> Step:
        """Act on all that has been heard. Call it after every event, and at `wake_at`."""
        self._advance(now)
        self._check_liveness(now)
        self._grant(now)
        choices: list[Choice] = []
        if planned := plan and now >= self.planner.due_at:
            choices = self.planner.plan(self.members, now)
            self._grant(now)  # for the times at which new assignments become ready
        self.wake_at = min(self._check_at, self._grant_at, max(self.planner.due_at, now))
        changed, self.tasks.changed = list(self.tasks.changed.values()), {}
        names = self._heard | self.tasks.concerned
        if planned:
            names |= {member.robot.name: None for member in self.planner.reviewed}
        self._heard, self.tasks.concerned = {}, {}
        return Step(changed, self._assignments(names, now, repeat=False), choices, planned)

    def renewals(self, now: float) -> list[Assignment]:
        return self._assignments(self.members, now, repeat=True)

    def _assignments(self, names: Iterable[str], now: float, repeat: bool) -> list[Assignment]:
        outgoing = []
        for name in names:
            if (member := self.members.get(name)) is None:
                continue
            record = self.tasks.held.get(name)
            incarnation, order = member.report.incarnation, self._order(member, record)
            if self.pauses.holds(name):
                order = order._replace(paused=True)
            if repeat or self._sent.get(name) != (incarnation, order):
                self._sent[name] = (incarnation, order)
                self._sequence += 1
                ready_in = max(0.0, record.ready - now) if record else 0.0
                stamp = (self.journal, self.epoch, self._sequence)
                way = way_ahead(member, order, self.site.floor, now)
                outgoing.append(
                    Assignment(name, incarnation, *stamp, order, ready_in, self.timing.lease, *way)
                )
        return outgoing

    def _order(self, member: Member, record: Record | None) -> Order:
        if record is None:
            if member.charger != NONE:
                charger = self.site.chargers[member.charger]
                return Order(errand=CHARGER, goal=charger.pose, dock=charger.dock)
            if member.aside:
                return Order(errand="parking", goal=member.aside)
            if self.site.return_home and member.robot.start:
                return Order(errand="home", goal=member.robot.start)
            if member.parked != NONE:
                return Order(errand="parking", goal=self.site.parking[member.parked])
            return IDLE
        if record.status is Status.ASSIGNED:
            return Order(record.task, record.attempt)
        if record.incarnation != member.report.incarnation:
            return IDLE  # a grant is for one run of one agent
        return Order(
            record.task,
            record.attempt,
            granted=True,
            cancel=record.cancel,
            confirmed=record.confirmed,
        )

    def hear(self, report: Report, robot: Robot, now: float) -> None:
        self._advance(now)
        if robot.name not in self.members:
            if len(self.members) >= MAX_ROBOTS:
                raise InputError(f"the fleet is full: it has {MAX_ROBOTS} robots")
            self.members[robot.name] = Member(robot, report, now, trouble="is new")
        member = self.members[robot.name]
        before, level_before = member.report, member.level
        if not member.accept(report, now, self.timing.lost_after):
            return
        if member.robot is not robot:
            member.robot, self._attended = robot, False
            self.planner.review_all()
        self._heard[robot.name] = member
        self.rivalry.hear(report, now)
        if self.planner.focus:
            self.planner.focus.note(member)
        rate = per_metre(robot, self.site.fairness.measure)
        if rate and report.incarnation == before.incarnation:
            self.ledger.credit(robot.name, rate * max(0.0, report.odometer - before.odometer))
        if round(member.level / CHARGE_STEP) != round(level_before / CHARGE_STEP):
            self.planner.review_near(robot.name)
        if self.planner.charging.watch(member, before, self.members.values(), now):
            self.planner.review_all()
        record = self.tasks.held.get(robot.name)
        if record and report.journal in ("", self.journal):
            status = record.status
            self._follow(record, member, now)
            if record.status is not status:
                self.planner.review_near(robot.name)
        if report.phase == Phase.ARRIVED:
            self._arrived[robot.name] = member

    def _grant(self, now: float) -> None:
        self._grant_at = math.inf
        for name, member in list(self._arrived.items()):
            record, report, robot = self.tasks.held.get(name), member.report, member.robot
            arrived = record and (report.phase, report.ticket) == (Phase.ARRIVED, record.ticket)
            if not (record and arrived and record.status is Status.ASSIGNED):
                del self._arrived[name]
            elif now < record.ready:
                self._grant_at = min(self._grant_at, record.ready)
            elif now > robot.off_duty + 1e-6:
                self.tasks.requeue(record, f"the shift of {name} ended")
                self.planner.review_all()
            else:
                self.tasks.grant(record, report.incarnation, now)
                self.ledger.tasks += 1
                if self.site.fairness.measure == "reward":
                    earned = reward(record.task.difficulty, robot.capability)
                    self.ledger.credit(name, float(earned))
                if self.tasks.unheld:  # a waiting task may want it next
                    self.planner.review_near(name)

    def _follow(self, record: Record, member: Member, now: float) -> None:
        report, granted = member.report, record.status not in REVOCABLE
        if granted and report.incarnation != record.incarnation:
            self.tasks.lose(record, f"the agent of {record.robot} restarted", now)
        elif report.outcome and report.outcome.ticket == record.ticket:
            self.tasks.conclude(record, report.outcome, now)
        elif granted:
            reason = member.hold and f"{record.robot} {member.hold}"
            if report.unconfirmed and record.confirmed < report.phase:
                stop = "drop" if report.phase == Phase.DROPPING else "first stop"
                reason = f"{record.robot} waits at the {stop} for `fairx confirm`"
            self.tasks.resume(record, reason)

    def _advance(self, now: float) -> None:
        if self._listening_since is None or now - self.ledger.time > self.timing.lease:
            # We were not running, or stalled: the robots are not to blame for that silence.
            self._listening_since = self.ledger.time = now
            self._check_at = -math.inf
            for member in self.members.values():
                if not member.trouble:
                    member.excused_at = now
        if now > self.ledger.time:
            if self.site.fairness.measure == "busy_time":
                for name, record in self.tasks.held.items():
                    held_back = name in self.members and self.members[name].hold
                    if record.status in (Status.WORKING, Status.CANCELLING) and not held_back:
                        self.ledger.credit(name, now - self.ledger.time)
            self.ledger.advance(now, self.site.fairness.half_life)

    def _check_liveness(self, now: float) -> None:
        """Look at the robots that were heard, and at all when a pause or a timeout calls for it."""
        if now >= self._check_at or self.pauses is not self._pauses_seen:
            self._heard, self._pauses_seen = dict(self.members), self.pauses
            overdue_at = (self._listening_since or 0.0) + self.timing.lost_after
            self._check_at = overdue_at if now < overdue_at else math.inf
            for name, record in list(self.tasks.held.items()):
                # Held since before a restart, and its robot has had time to report:
                if name not in self.members and now >= overdue_at:
                    self._lose(record, "has gone silent", now)
        for name, member in self._heard.items():
            self._check(name, member, now)
        if not self._attended:
            self._attended = True
            self.ledger.attend([member.robot for member in self.present])

    def _check(self, name: str, member: Member, now: float) -> None:
        trouble = member.diagnose(now, self.timing.lost_after, self.journal)
        hold = PAUSED if self.pauses.holds(name) else member.report.hindrance
        if (trouble, hold) != (member.trouble, member.hold):
            member.trouble, member.hold, self._attended = trouble, hold, False
            self.planner.review_all()
            post, report = self._order(member, None).goal, member.report
            if not post or (post.gap(report.pose) > ON_THE_SPOT and not report.docked):
                member.clear_errands()  # one that stands there still takes up the room
        lost_at = member.silent_since + self.timing.lost_after
        for change_at in (lost_at, member.clash_ends, lost_at + FORGET_AFTER):
            if now < change_at < self._check_at:
                self._check_at = change_at
        if record := self.tasks.held.get(name):
            if trouble:
                self._lose(record, trouble, now)
            elif hold and record.status is Status.ASSIGNED:
                self.tasks.requeue(record, f"{name} {hold}")
        elif now >= lost_at + FORGET_AFTER and member.charger == NONE:
            del self.members[name]
            self._sent.pop(name, None)

    def _lose(self, record: Record, trouble: str, now: float) -> None:
        if record.status is not Status.STRANDED:
            self.tasks.lose(record, f"{record.robot} {trouble}", now)
            self.planner.review_all()

    def confirm(self, name: str) -> Record:
        """A person has done the work at the stop where a task, or a robot of that name, waits."""
        record = self.tasks.all.get(name) or self.tasks.held.get(name)
        if record is None and name in self.members:
            raise InputError(f"{name} has no task")
        record = record or self.tasks.get(name)
        member = self.members.get(record.robot)
        waits = member and member.report.unconfirmed and member.report.ticket == record.ticket
        if not (member and waits and record.status is Status.WORKING):
            raise InputError(
                f"{record.task.id} is {record.status.value}, and waits for no confirmation now"
            )
        self.tasks.confirm(record, member.report.phase)
        return record

    def cancel(self, task_id: str, now: float) -> None:
        self.tasks.cancel(self.tasks.get(task_id), now)
        self.planner.review_all()

    def resolve(self, task_id: str, verdict: str, now: float) -> None:
        self.tasks.resolve(self.tasks.get(task_id), verdict, now)
        self.planner.review_all()

    def retune(self, site: Site) -> None:
        """Take the same site with another objective or fairness."""
        self.site = self.planner.site = site
        self.planner.review_all()

    def improve(self, work: float) -> None:
        """Spend spare time on the routes, for as long as the router is `busy`."""
        if self.planner.router.improve(work):
            self.planner.review_all()
            self.wake_at = -math.inf
