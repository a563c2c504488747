"""What a robot is doing, and what is wrong with it or with the shares, in plain words."""

import math
from collections.abc import Mapping

from fairx_allocation.dispatch.book import Book
from fairx_allocation.dispatch.charging import CRITICAL
from fairx_allocation.dispatch.messages import Phase
from fairx_allocation.dispatch.records import Status
from fairx_allocation.dispatch.roster import Member
from fairx_allocation.model.checks import FieldError
from fairx_allocation.policy.fairness import MAX_PRICE, spread_at
from fairx_allocation.policy.situation import NONE

PROBED_PLACES = 20
DOING = {
    Phase.IDLE: "assigned to",
    Phase.DRIVING: "driving to",
    Phase.ARRIVED: "waiting to start",
    Phase.WORKING: "working on",
    Phase.CARRYING: "carrying",
    Phase.DROPPING: "dropping",
}
# What a robot does on its way to an errand's goal, and there:
ERRANDS = {
    "parking": ("driving to park", "idle"),
    "home": ("driving home", "idle"),
    "charger": ("driving to charge", "charging"),
}


def activity(book: Book, member: Member, now: float) -> str:
    if record := book.tasks.held.get(member.robot.name):
        doing = (
            "waiting for `fairx confirm` of"
            if member.report.unconfirmed
            else DOING[member.report.phase]
        )
        return (
            f"{'held for stranded' if record.status is Status.STRANDED else doing} {record.task.id}"
        )
    if member.charger != NONE:
        return ERRANDS["charger"][not member.report.goal]
    if member.resting:
        return "waiting for a charger"
    if member.report.goal:
        return ERRANDS["home" if book.site.return_home else "parking"][0]
    return "idle" if member.robot.on_duty <= now <= member.robot.off_duty else "off duty"


def warning(member: Member) -> str:
    fault = member.report.errand_fault
    if member.level <= member.robot.reserve + CRITICAL and member.charger == NONE:
        return member.warning or f"is at {member.level:.0%} charge and not on its way to a charger"
    return member.warning or (fault and f"cannot get to where it is sent: {fault}")


def misplaced(book: Book, member: Member) -> str:
    site, pose = book.site, member.report.pose
    remedy = "check its initial pose, and that it is localised on the site's map"
    try:
        site.floor.check(pose, "x")
    except FieldError as error:
        return f"{error.args[1]}: {remedy}"
    floor = site.floor.for_radius(member.robot.radius)
    places = [*site.places.values(), *site.parking][:PROBED_PLACES]
    if places and all(floor.distance(pose, place) == math.inf for place in places):
        return f"has no way to the site's places at its `radius`: {remedy}"
    return ""


def unfairness(book: Book, shares: Mapping[str, float], jain: float) -> str:
    threshold, least_spread = book.site.fairness.threshold, book.ledger.least_spread
    if jain >= threshold:
        return ""
    behind = sorted((share, name) for name, share in shares.items() if share < 1)[:3]
    names = ", ".join(f"{name} ({share:.0%})" for share, name in behind)
    if least_spread >= spread_at(threshold):
        best = 1 / (1 + least_spread**2)
        unsuited = f"too few tasks suit them, or they are too slow, for more than about {best:.2f}"
        why = unsuited if least_spread else "tasks come whole"
        cause = f"it is out of reach, so the price stays low: {why}"
    elif book.ledger.price > 0.95 * MAX_PRICE:
        cause = "the price is at its cap: they are too slow or far"
    else:
        cause = "the price is still rising"
    return f"under the threshold; furthest below their share: {names}; {cause}"
