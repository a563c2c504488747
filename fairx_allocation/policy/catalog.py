"""Policies by the names that users give."""

import importlib
from collections.abc import Callable
from pathlib import Path

from fairx_allocation.model.checks import FieldError, suggestion
from fairx_allocation.policy.baselines import Auction, Matching, Nearest
from fairx_allocation.policy.network import SHIPPED, Network, load_network
from fairx_allocation.policy.scored import ScoredPolicy
from fairx_allocation.policy.situation import Policy

POLICIES: dict[str, Callable[[], Policy]] = {
    "fairx": lambda: ScoredPolicy(load_network(SHIPPED)),
    "formula": ScoredPolicy,
    "nearest": Nearest,
    "auction": Auction,
    "auction_busy": lambda: Auction(busy_penalty=60.0),
    "matching": Matching,
}


def make_policy(name: str) -> Policy:
    """Return a new policy, given its name, a weights file or `module:Class`."""
    if name in POLICIES:
        return POLICIES[name]()
    if name.endswith(".json") or Path(name).is_file():
        return ScoredPolicy(load_network(Path(name)))
    module, colon, attribute = name.partition(":")
    if not colon:
        raise FieldError("policy", f"unknown policy {name!r}{suggestion(name, POLICIES)}")
    try:
        policy: Policy = getattr(importlib.import_module(module), attribute)()
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise FieldError("policy", f"cannot load {name!r}: {error}") from None
    if not hasattr(policy, "decide"):
        raise FieldError("policy", f"{name!r} has no method decide(situation, allowed)")
    return policy


def network_of(policy: Policy) -> Network | None:
    return policy.network if isinstance(policy, ScoredPolicy) else None
