"""What the planner has decided, for those who explain it."""

from typing import NamedTuple

from fairx_allocation.policy.rules import Bars
from fairx_allocation.policy.situation import Decision, Situation


class Review(NamedTuple):
    """One answer of the policy, with all that is needed to explain it later."""

    situation: Situation
    bars: Bars
    decision: Decision


class Choice(NamedTuple):
    """A new assignment."""

    review: Review
    row: int
    column: int
    attempt: int
