"""All that a decision was made from, as bytes, so that it can be made again."""

import json
import zlib
from collections.abc import Callable
from dataclasses import fields, replace
from functools import lru_cache

import numpy as np

from fairx_allocation.model.robot import Robot
from fairx_allocation.model.rows import Row
from fairx_allocation.model.site import Fairness, Objective, Site
from fairx_allocation.model.tables import ROBOT_COLUMNS, robot_from_row, to_row
from fairx_allocation.model.task import Task
from fairx_allocation.policy.history import History
from fairx_allocation.policy.neighbors import ABSENT, SLOTS
from fairx_allocation.policy.routes import Routes, measure_legs, ways_home
from fairx_allocation.policy.situation import Backlog, Fleet, Situation

COLUMNS = [field.name for field in fields(Fleet) if field.name not in ("robots", "listen")]


@lru_cache(maxsize=4096)
def robot_text(robot: Robot) -> str:
    return json.dumps(to_row(robot))


def pack(situation: Situation, slots: int) -> bytes:
    """Tasks are named by id, and the floor is left out. Numbers keep every bit."""
    fleet, backlog, history = situation.fleet, situation.backlog, situation.history
    arrays = {name: getattr(fleet, name) for name in COLUMNS}
    arrays |= {
        "ready_in": backlog.ready_in,
        "due_in": backlog.due_in,
        "between": history.sizes[:1, 2],
    }
    arrays["heard"] = fleet.heard[:, :slots] if slots else np.zeros((len(fleet.robots), 0, 4))
    if situation.routes:
        arrays["routes"] = np.concatenate(situation.routes.orders)
        arrays["route_ends"] = np.cumsum([len(order) for order in situation.routes.orders])
    head = {
        "now": situation.now,
        "price": situation.price,
        "taken": situation.taken,
        "aim": situation.aim,
        "shortlisted": situation.shortlisted,
        "elsewhere": situation.elsewhere,
        "objective": vars(situation.site.objective),
        "fairness": vars(situation.site.fairness),
        "backlog": [task.id for task in backlog.tasks],
        "shunned": [sorted(names) for names in backlog.shunned],
        "history": [task.id for task in history.tasks],
        "arrays": {name: (array.dtype.str, array.shape) for name, array in arrays.items()},
    }
    # Spliced in as text, which is kept: a large fleet's rows would take most of the time.
    text = f'{json.dumps(head)[:-1]}, "robots": [{",".join(map(robot_text, fleet.robots))}]}}'
    parts = [text.encode(), b"\0", *(array.tobytes() for array in arrays.values())]
    return zlib.compress(b"".join(parts), 1)


def unpack(packed: bytes, site: Site, task: Callable[[str], Task]) -> Situation:
    text, _, rest = zlib.decompress(packed).partition(b"\0")
    head, arrays, offset = json.loads(text), {}, 0
    for name, (kind, shape) in head["arrays"].items():
        arrays[name] = np.frombuffer(rest, kind, np.prod(shape), offset).reshape(shape).copy()
        offset += arrays[name].nbytes
    robots = [robot_from_row(Row(row, ROBOT_COLUMNS), {}) for row in head["robots"]]
    heard = np.full((len(robots), SLOTS, 4), ABSENT)
    heard[:, : arrays["heard"].shape[1]] = arrays["heard"]
    fleet = Fleet(robots=robots, listen=lambda: heard, **{name: arrays[name] for name in COLUMNS})
    shunned = [frozenset(names) for names in head["shunned"]]
    backlog = Backlog([*map(task, head["backlog"])], arrays["ready_in"], arrays["due_in"], shunned)
    history = History(site.floor).plus(*map(task, head["history"]))
    history.sizes[:1, 2] = arrays["between"]  # it led from a task that the history has forgotten
    site = replace(
        site, objective=Objective(**head["objective"]), fairness=Fairness(**head["fairness"])
    )
    aim = head.get("aim", site.fairness.threshold)
    situation = Situation(
        head["now"], site, fleet, backlog, history, head["price"], head["taken"], aim
    )
    situation.shortlisted = head.get("shortlisted", False)
    situation.elsewhere = tuple(head.get("elsewhere", (0, 0)))
    if "routes" in arrays:
        orders = np.split(arrays["routes"], arrays["route_ends"][:-1])
        situation.routes = Routes(
            situation, orders, measure_legs(situation, orders), ways_home(situation)
        )
    return situation
