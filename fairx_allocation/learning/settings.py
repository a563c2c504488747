"""The settings of a training run. The command line offers each as an option."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from fairx_allocation.model.checks import Settings, setting

Kind = TypeVar("Kind", bound=Settings)


@dataclass(frozen=True)
class Training(Settings):
    rounds: int = setting(30, "of temporal-difference learning", 0, 100_000)
    episodes: int = setting(120, "in a round", 1, 10_000)
    generations: int = setting(50, "of evolution, after those", 0, 100_000)
    pairs: int = setting(240, "mirrored perturbations in a generation", 2, 100_000)
    validation: int = setting(80, "held-out worlds of each family", 1, 10_000)
    held_out: int = setting(20, "draws of a site on which fine-tuning is judged", 2, 10_000)
    neighbors: int = setting(8, "the most that a robot hears", 0, 8)
    epsilon: float = setting(0.6, "the explainability E to hold", 0, 1)
    seed: int = setting(0, "of the worlds and the search")
    exploration: bool = setting(True, "softmax exploration")
    fairness: bool = setting(True, "the fairness adjustment: its price and its cost")
    boost: bool = setting(True, "the explainability boost")
    reset: bool = setting(True, "partial resets")
    pruning: bool = setting(True, "pruning of weak connections")


FINE_TUNING = Training(rounds=0, generations=60, pairs=100, validation=200)


@dataclass(frozen=True)
class Selection(Settings):
    threshold: float = setting(0.06, "importance under which an input or a slot is dropped", 0, 1)
    tolerance: float = setting(0.01, "the loss of efficiency to accept; 0.01 is about 1%", 0, 10)
    retraining: int = setting(60, "generations for the smaller policy", 0, 100_000)


def overridden(defaults: Kind, given: Mapping[str, Any]) -> Kind:
    """Other names, and values that are None, change nothing."""
    names = (field.name for field in fields(defaults))
    return replace(defaults, **{name: given[name] for name in names if given.get(name) is not None})
