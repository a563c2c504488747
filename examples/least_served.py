"""A policy of one's own: each task goes to the idle robot that has had least of its share.

export PYTHONPATH=examples:$PYTHONPATH
fairx compare config/warehouse.yaml --policy least_served:LeastServed
"""

import numpy as np

from fairx_allocation.policy.baselines import keep_holdings
from fairx_allocation.policy.situation import Decision, Mask, Situation


class LeastServed:
    def decide(self, situation: Situation, allowed: Mask) -> Decision:
        decision = keep_holdings(situation, allowed, rule="it has had least of its share")
        free = ~situation.fleet.busy
        free[list(decision.assigned.values())] = False
        for task in range(len(situation.backlog.tasks)):  # oldest first
            able = np.flatnonzero(free & allowed[:, task])
            if task not in decision.assigned and able.size:
                robot = int(able[situation.fleet.share[able].argmin()])
                decision.assigned[task], free[robot] = robot, False
        return decision
