"""Where idle robots wait: at the declared places that most shorten the next tasks' waits."""

import numpy as np

from fairx_allocation.model.floor import Array
from fairx_allocation.policy.coverage import Coverage
from fairx_allocation.policy.neighbors import covers
from fairx_allocation.policy.network import Network
from fairx_allocation.policy.observation import parking_inputs
from fairx_allocation.policy.offers import observe_parking
from fairx_allocation.policy.options import Conditions, ParkingOption, Quantity, reach, value_unit
from fairx_allocation.policy.situation import NONE, Decision, Indices, Scores, Situation, Weighed
from fairx_allocation.policy.tuning import TUNING, Tuning

SHORTLIST = 3  # places weighed exactly for each robot
LEAST_GAIN = 0.01  # trips. The network may hold a robot back, but not make it wander.
PARKING_TERMS = ("wait", "travel", "hysteresis")


def parking_terms(option: ParkingOption, now: Conditions, tuning: Tuning) -> tuple[Quantity, ...]:
    """Return the `PARKING_TERMS`."""
    return (
        option.gain,
        -tuning.parking_cost / now.pace * option.detour,
        -tuning.parking_hysteresis * now.trip,
    )


def outlook(situation: Situation, decision: Decision, idle: Indices) -> tuple[Array, Array]:
    """Return where and when each robot will next be free, once the decision is carried out."""
    fleet = situation.fleet
    ends, ends_in = fleet.features[:, :2].copy(), fleet.features[:, 2].copy()
    relieved = idle[fleet.holding[idle] != NONE]
    ends[relieved], ends_in[relieved] = fleet.origin[relieved], 0.0
    for column, row in (decision.assigned | decision.reserved).items():
        ends[row] = situation.backlog.end[column]
        ends_in[row] = situation.start_in[row, column] + situation.service[row, column]
    return ends, ends_in


class Parking:
    """Robots move one at a time, best first, as each move changes what the next is worth."""

    def __init__(
        self,
        situation: Situation,
        now: Conditions,
        decision: Decision,
        idle: Indices,
        network: Network | None,
    ) -> None:
        fleet, floor, places = situation.fleet, situation.site.floor, situation.site.parking_points
        self.fleet, self.places, self.now, self.network = fleet, places, now, network
        self.decision, self.idle = decision, idle
        self.coverage = Coverage(situation, now, *outlook(situation, decision, idle), len(idle))
        self.onward = floor.distances(places, situation.history.pickups)
        self.metres = situation.distances(fleet.origin, places)
        # Changing course saves the rest of a trip that is under way.
        ahead = self.metres[np.arange(len(fleet.robots)), fleet.parked]
        self.ahead = np.where((fleet.parked == NONE) | np.isinf(ahead), 0.0, ahead)
        if floor.one_way:  # never park where there is no way back
            self.metres[np.isinf(floor.distances(places, fleet.origin)).T] = np.inf
        self.taken = np.zeros(len(places) + 1, dtype=bool)  # the last stands for NONE
        self.taken[list(situation.taken)] = True
        self.taken[fleet.parked[list(decision.assigned.values())]] = False

    def settle(self) -> None:
        """Add the moves to the decision, and for each idle robot the best move that was weighed."""
        fleet, coverage, idle = self.fleet, self.coverage, self.idle
        while idle.size:
            weighed = self._weigh(idle)
            self.decision.weighed.append(weighed)
            total = weighed.scores.total
            position, option = np.unravel_index(total.argmax(), total.shape)
            if total[position, option] <= 0:
                break
            row, place = int(idle[position]), int(weighed.places[position, option])
            self.decision.parking[row] = place
            self.taken[fleet.parked[row]], self.taken[place] = False, True
            late = TUNING.soon * self.metres[row, place]
            arrival = (self.onward[place] + late) / fleet.speed[row] + coverage.delay[row]
            coverage.arrival[row] = np.minimum(arrival, coverage.far)
            idle = idle[idle != row]

    def _weigh(self, idle: Indices) -> Weighed:
        fleet, coverage, now = self.fleet, self.coverage, self.now
        line, rows = coverage.line(), idle[:, None]
        promise = coverage.promise(line, self.onward / now.pace)
        promise[self.taken[:-1]] = -np.inf
        rough = promise - TUNING.parking_cost / now.pace * self.metres[idle]
        places = np.argpartition(-rough, min(SHORTLIST, len(promise)) - 1)[:, :SHORTLIST]
        arrival = self.onward[places] / fleet.speed[rows, None] + coverage.delay[rows]
        savings = coverage.savings(line, idle, arrival)
        cover: Quantity = 0.0
        if network := self.network:
            heard = fleet.heard[idle, : network.slots]
            cover = covers(heard, self.places[places], reach(now)).sum(axis=2)
        option = ParkingOption(
            speed=fleet.speed[rows],
            standing=fleet.standing[rows],
            detour=self.metres[rows, places] - self.ahead[rows],
            ahead=self.ahead[rows],
            gain=savings.sum(axis=2),
            doubt=np.sqrt(np.square(savings).sum(axis=2)),
            promise=promise[places],
            cover=cover,
        )
        terms = dict(zip(PARKING_TERMS, parking_terms(option, now, TUNING), strict=True))
        total, inputs, unit = np.asarray(sum(terms.values())), None, value_unit(now)
        terms["hysteresis"] = np.broadcast_to(terms["hysteresis"], places.shape)
        if network:
            with np.errstate(invalid="ignore"):  # there may be no way to a place
                inputs = observe_parking(parking_inputs(option, now), places.shape, network.columns)
            total += unit * network.value(np.nan_to_num(inputs, copy=False))
        total[np.isinf(option.promise) | (option.gain <= LEAST_GAIN * now.trip)] = -np.inf
        return Weighed(idle, places, option.detour, Scores(terms, total, inputs, unit))
