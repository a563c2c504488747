"""A trainer's whole state in one file, so that a resumed run ends as an unbroken one would."""

import pickle
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import torch

from fairx_allocation.learning.trainer import Progress, State, Trainer
from fairx_allocation.model.checks import InputError

FORMAT = 1


def resumable(trainer: Trainer, path: Path, resume: bool) -> Iterator[Progress]:
    """Run a trainer with a checkpoint at each validation; those already done are yielded too."""
    parts = {
        "network": trainer.network,
        "temporal": trainer.temporal,
        "optimizer": trainer.temporal.optimizer,
    }
    about = {"format": FORMAT, **asdict(trainer.training), "worlds": list(trainer.curriculum.draws)}
    about["policy or set of inputs"] = trainer.last.digest  # as it starts
    if resume and path.exists():
        try:
            saved = torch.load(path, weights_only=True)
            if changed := [key for key, value in about.items() if saved["about"].get(key) != value]:
                raise InputError(f"{path}: was made with another {', '.join(changed)}")
            for name, part in parts.items():
                part.load_state_dict(saved[name])  # type: ignore[attr-defined]
            trainer.state = State(**saved["state"])
        except (pickle.UnpicklingError, EOFError, KeyError, RuntimeError, TypeError):
            raise InputError(f"{path}: is damaged, or no checkpoint of ours") from None
        yield from trainer.curve
    for progress in trainer.run():
        states = {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]
        draft = path.with_name(path.name + ".part")
        torch.save(states | {"about": about, "state": vars(trainer.state)}, draft)
        draft.replace(path)
        yield progress
