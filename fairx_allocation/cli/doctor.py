"""`fairx doctor`: what stands between each robot and its work, and what to change."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from fairx_allocation.cli.tables import print_table
from fairx_allocation.model.outline import Outline
from fairx_allocation.ros.client import FleetClient, FleetUnreachable, connect

LISTEN = 8.0  # seconds at most for every agent's diagnostics to come
NETWORK = "check ROS_DOMAIN_ID, the discovery server and the Wi-Fi on both machines"


def doctor(options: Namespace) -> int:
    robots = Outline(options.scenario, simulated=False).robots if options.scenario else []
    listed = {robot.name: f"{robot.prefix}odom" for robot in robots}
    with connect(options.fleet, options.timeout, required=False) as fleet:
        try:
            status = fleet.status(brief=False)
            print(f"Fleet {fleet.namespace or '/'}")
        except FleetUnreachable:
            status = None
            print(f"No allocator answers. Start allocator.launch.py; if it runs, {NETWORK}.")
        checks = fleet.collect_checks(of_any_fleet=not status and options.fleet is None)
        members = {one.robot: one for one in status.robots} if status else {}
        names = dict.fromkeys([*listed, *members, *(status.absent if status else ())])
        fleet.spin(min(LISTEN, options.timeout), lambda: names and names.keys() <= checks.keys())
        findings = [
            (name, *finding)
            for name in names | checks
            for finding in (
                examine(checks[name], members.get(name), bool(status))
                if name in checks
                else [("discovery", why_unheard(name, listed.get(name, f"{name}/odom"), fleet))]
            )
        ]
    if status and status.fault:
        findings.insert(0, ("allocator", "journal", status.fault))
    print_table(
        [
            ["robot", "check", "finding"],
            *([name, check, problem or "ok"] for name, check, problem in findings),
        ]
    )
    problems = sum(bool(problem) for _, _, problem in findings)
    print(f"{problems} to mend." if problems else "All is well." if status and findings else "")
    return int(bool(problems) or not status)


def why_unheard(name: str, odometry: str, fleet: FleetClient) -> str:
    start = f"start robot.launch.py name:={name} with the fleet's namespace"
    topic = "/" + odometry.lstrip("/")
    if any(one.endswith(topic) for one in fleet.published_topics()):
        return f"its odometry is here but no agent: {start}"
    return f"no agent is heard: {start}; if it runs, {NETWORK}"


def examine(own: dict[str, str], member: Any, allocator: bool) -> Iterator[tuple[str, str]]:
    """Yield each check with its problem; `own` holds those that the agent makes itself."""
    unheard = allocator and not own.get("pose") and not own.get("frame") and not member
    yield (
        "discovery",
        f"its agent runs but the allocator does not hear it: {NETWORK}" if unheard else "",
    )
    yield from own.items()
    if member:
        yield "position", member.misplaced
        if member.trouble and not any(own.values()):
            yield "state", f"it {member.trouble}"
        if member.warning:
            yield "state", member.warning
