"""Constants of the hand-made formula, found by `benchmarks/tune_formula.py`."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """Durations are in typical trips."""

    look_ahead: float = 0.28  # how soon a busy robot must be free to take part
    hysteresis: float = 0.025  # what a redirection must gain
    lead: float = 1.7  # how early a robot aims to be at a task announced in advance
    occupancy: float = 0.11  # cost of a second of a robot's time when the whole fleet is needed
    turnover: float = 0.29  # how far fairness counts the tasks that a robot misses while occupied
    first_price: float = 0.23  # of fairness, per unit of standing
    least_price: float = 0.085
    reward_price: float = 0.9  # the weight of waiting that a unit of the reward's weight equals
    surcharge: float = 3.0  # on the price, when standings are spread twice as far as aimed at
    gain: float = 0.08  # of the price controller, per round of the fleet
    margin: float = 0.55  # the controller aims at this part of the spread that is allowed
    patience: float = 0.6  # tasks added to every fair share before standings are compared
    rush: float = 0.33  # tasks per robot that come while a parking place is being refilled
    soon: float = 0.25  # how much of the time until a robot is in place counts against its cover
    parking_cost: float = 0.155  # of a second of driving to park, against expected waiting
    parking_hysteresis: float = 0.024  # what a move to another place must gain
    parking_fairness: float = 0.55  # how far robots above their share give way at good places


TUNING = Tuning()
