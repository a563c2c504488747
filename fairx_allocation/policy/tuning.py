"""Constants of the hand-made formula, set by search on generated scenarios."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Durations are in typical trips."""

    look_ahead: float = 1.0  # how soon a busy robot must be free to take part
    hysteresis: float = 0.05  # what a redirection must gain
    lead: float = 2.0  # how early a robot aims to be at a task announced in advance
    occupancy: float = 0.14  # cost of a second of a robot's time when the whole fleet is needed
    turnover: float = 0.4  # how far fairness counts the tasks that a robot misses while occupied
    first_price: float = 0.45  # of fairness, per unit of standing
    least_price: float = 0.15
    gain: float = 0.3  # of the price controller, per round of the fleet
    margin: float = 0.75  # the controller aims at this part of the spread that is allowed
    patience: float = 0.45  # tasks added to every fair share before standings are compared
    rush: float = 0.4  # tasks per robot that come while a parking place is being refilled
    soon: float = 0.4  # how much of the time until a robot is in place counts against its cover
    parking_cost: float = 0.11  # of a second of driving to park, against expected waiting
    parking_hysteresis: float = 0.03  # what a move to another place must gain
    parking_fairness: float = 0.35  # how far robots above their share give way at good places


TUNING = Tuning()
