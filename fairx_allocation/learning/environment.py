"""The event simulator as a PettingZoo parallel environment; see docs/research.md."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from fairx_allocation.model.checks import InputError
from fairx_allocation.model.scenario import load_scenario
from fairx_allocation.policy import offers
from fairx_allocation.policy.baselines import keep_holdings
from fairx_allocation.policy.neighbors import SLOTS
from fairx_allocation.policy.observation import LIMIT, TASK_WIDTH, task_inputs
from fairx_allocation.policy.situation import Decision, Mask, Situation
from fairx_allocation.simulation.events import Simulator
from fairx_allocation.simulation.figures import summarize_run

OPTIONS = 8  # tasks on show to a robot: those that it could start soonest
OVERTIME = 100  # typical tasks after the last is ready, at which an episode is cut short


class Relay:
    """The policy inside the simulator. It shows a situation, and carries out the answer to it in
    the next decision, a microsecond later."""

    def __init__(self) -> None:
        self.question: tuple[Situation, Mask] | None = None
        self.answer: tuple[dict[str, str], dict[str, int]] | None = None

    def decide(self, situation: Situation, allowed: Mask) -> Decision:
        decision = keep_holdings(situation, allowed, "its agent asked for it")
        if not situation.history.tasks:
            return decision
        if self.answer is None:
            self.question, decision.review_in = (situation, allowed), 0.0
            return decision
        (tasks, places), self.answer = self.answer, None
        rows = {robot.name: row for row, robot in enumerate(situation.fleet.robots)}
        columns = {task.id: column for column, task in enumerate(situation.backlog.tasks)}
        asked = {
            columns[key]: rows[name]
            for key, name in tasks.items()
            if key in columns and name in rows
        }
        kept = {c: row for c, row in decision.assigned.items() if row not in asked.values()}
        decision.assigned = kept | asked
        decision.parking = {rows[name]: place for name, place in places.items() if name in rows}
        if allowed.any(axis=0).sum() > len(decision.assigned):  # or no event might ask again
            decision.review_in = situation.trip
        return decision


class FleetEnv(ParallelEnv):
    metadata: ClassVar[dict[str, Any]] = {"name": "fairx_allocation_v0", "render_modes": []}
    render_mode = None

    def __init__(self, scenario: str | Path) -> None:
        self.path, self.scenario = Path(scenario), load_scenario(Path(scenario))
        if not self.scenario.tasks:
            raise InputError(f"{scenario}: an environment needs tasks or demand")
        site = self.scenario.site
        self.possible_agents = [robot.name for robot in self.scenario.robots]
        self._actions, self._seed = 1 + OPTIONS + len(site.parking) * site.parks, 0
        self.action_spaces = {name: spaces.Discrete(self._actions) for name in self.possible_agents}
        self.observation_spaces: dict[str, Any] = {
            name: spaces.Dict(
                observation=spaces.Box(-LIMIT, LIMIT, (OPTIONS, TASK_WIDTH)),
                robots=spaces.Box(-np.inf, np.inf, (1 + SLOTS, 4)),
                action_mask=spaces.Box(0, 1, (self._actions,), np.int8),
            )
            for name in self.possible_agents
        }

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        """The seed draws the scenario's `demand:`; without one, the next seed is taken."""
        seed = self._seed if seed is None else seed
        self.scenario, self._seed = load_scenario(self.path, seed), seed + 1
        self.agents, self._relay = list(self.possible_agents), Relay()
        self._simulator = Simulator(self.scenario, self._relay)
        self._steps, self._time = self._simulator.steps(), 0.0
        self._horizon = self._last_ready = max(task.ready for task in self.scenario.tasks)
        self._advance()
        return self._observe(), self._inform()

    def step(self, actions: Mapping[str, int]) -> tuple[Any, Any, Any, Any, Any]:
        bids, places = [], {}
        for name, action in actions.items():
            if 0 <= action - 1 < len(self._offers.get(name, ())):
                bids.append((*self._offers[name][action - 1], name))
            elif action > OPTIONS:
                places[name] = int(action) - 1 - OPTIONS
        # Of several robots that ask for one task, the one that would start soonest gets it.
        self._relay.answer = {task: name for _, task, name in sorted(bids, reverse=True)}, places
        waited = self._advance()
        question, tasks = self._relay.question, self._simulator.book.tasks
        if question:
            self._horizon = self._last_ready + OVERTIME * (
                question[0].trip + question[0].typical_service
            )
        else:  # or it would pay to leave tasks until no robot can do them
            waited += len(tasks.open) * max(0.0, self._horizon - self._time)
        late = question is not None and self._time > self._horizon
        observations, infos, agents = self._observe(), self._inform(), self.agents
        if late or question is None:
            summary, self.agents = summarize_run(self.scenario, self._simulator.result()), []
            infos = {name: info | {"summary": summary} for name, info in infos.items()}
        shared = (-waited / len(agents), question is None, late)
        rewards, terminated, truncated = (dict.fromkeys(agents, value) for value in shared)
        return observations, rewards, terminated, truncated, infos

    def _advance(self) -> float:
        """Run to the next question, and return the seconds that tasks have waited meanwhile."""
        self._relay.question, waited = None, 0.0
        while self._relay.question is None:
            records = self._simulator.book.tasks.open.values()
            ready = [record.ready for record in records if record.start is None]
            if (now := next(self._steps, math.inf)) == math.inf:
                break
            waited += sum(max(0.0, now - max(self._time, since)) for since in ready)
            self._time = now
        return waited

    def _observe(self) -> dict[str, Any]:
        self._offers: dict[str, list[tuple[float, str]]] = {}
        seen = {
            name: {
                key: np.zeros(box.shape, box.dtype)
                for key, box in self.observation_spaces[name].items()
            }
            for name in self.agents
        }
        for own in seen.values():
            own["action_mask"][0] = 1
        if self._relay.question is None:
            return seen
        situation, allowed = self._relay.question
        fleet, now = situation.fleet, offers.conditions(situation)
        with np.errstate(invalid="ignore"):  # unreachable pairs are infinite, and not allowed
            columns = task_inputs(
                offers.task_options(situation, situation),
                offers.surroundings(situation, now, SLOTS),
                now,
            )
        inputs = offers.clipped(np.stack(np.broadcast_arrays(*columns), axis=-1))
        for row, robot in enumerate(fleet.robots):
            own, order = seen[robot.name], np.argsort(situation.start_in[row], kind="stable")
            shown = order[allowed[row, order] & ~fleet.busy[row]][:OPTIONS]
            self._offers[robot.name] = [
                (situation.start_in[row, c], situation.backlog.tasks[c].id) for c in shown
            ]
            own["observation"][: len(shown)] = inputs[row, shown]
            own["action_mask"][1 : 1 + len(shown)] = 1
            heard = fleet.heard[row][np.isfinite(fleet.heard[row, :, 2])]
            own["robots"][: 1 + len(heard)] = np.vstack([fleet.features[row], heard])
            if not fleet.busy[row] and fleet.holding[row] < 0:
                own["action_mask"][1 + OPTIONS :] = 1
                own["action_mask"][[1 + OPTIONS + place for place in situation.taken]] = 0
        return seen

    def _inform(self) -> dict[str, dict[str, Any]]:
        shares = self._simulator.book.ledger.balance(self.scenario.robots).share.tolist()
        return {
            name: {"time": self._time, "share": share}
            for name, share in zip(self.possible_agents, shares, strict=True)
        }
