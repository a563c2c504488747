"""`fairx watch`."""

import time
from argparse import Namespace

from fairx_allocation.cli.operate import reach
from fairx_allocation.model.checks import InputError, check_number
from fairx_allocation.report.server import Server, serving
from fairx_allocation.ros.client import FleetClient, FleetUnreachable
from fairx_allocation.ros.follower import Follower

POLL, PATIENCE = 0.5, 3.0  # wall-clock seconds
KEPT = 3600.0  # of the fleet's seconds


def watch(options: Namespace) -> int:
    check_number("port", options.port, 0, 65535)
    with reach(options) as fleet:
        follower = Follower(fleet)
        try:
            server = Server(options.host, options.port, follower)
        except OSError as error:
            where = f"{options.host}:{options.port}"
            raise InputError(f"cannot serve on {where}: {error.strerror}; see --port") from None
        with server:
            follower.follow(fleet.status())
            print(f"Until Ctrl-C, open http://{options.host}:{server.server_port}/", flush=True)
            if not server.local:
                print("Anyone who can reach this port can see the fleet.", flush=True)
            fleet.timeout = PATIENCE
            with serving(server):
                while True:
                    keep_up(fleet, follower)


def keep_up(fleet: FleetClient, follower: Follower) -> None:
    fleet.spin(POLL)
    try:
        follower.follow(fleet.status())
    except FleetUnreachable:
        with follower.lock:
            if not (about := follower.story.about)["fault"].startswith(silent := "No answer"):
                about["fault"] = f"{silent} from the allocator since {time.strftime('%X')}."
    with follower.lock:
        if (oldest := follower.story.end - KEPT) > follower.story.start + KEPT / 60:
            follower.story.forget_before(oldest)
