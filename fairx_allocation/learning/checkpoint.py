"""A trainer's whole state in one file, so that a resumed run ends as an unbroken one would."""

import io
import pickle
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from fairx_allocation.learning.trainer import Progress, State, Trainer
from fairx_allocation.model.checks import InputError

FORMAT = 2
# What torch raises for a bad file depends on where it was cut, and on its first bytes.
DAMAGE = (pickle.UnpicklingError, EOFError, LookupError, RuntimeError, TypeError, ValueError)


def resumable(trainer: Trainer, path: Path, resume: bool) -> Iterator[Progress]:
    """Run a trainer with a checkpoint at each validation; those already done are yielded too."""
    parts: dict[str, Any] = {
        "network": trainer.network,
        "temporal": trainer.temporal,
        "optimizer": trainer.temporal.optimizer,
    }
    about = {"format": FORMAT, **asdict(trainer.training), "site": list(trainer.curriculum.draws)}
    about["policy or set of inputs"] = trainer.last.digest  # as it starts
    if resume and path.exists():
        try:
            saved = torch.load(io.BytesIO(path.read_bytes()), weights_only=True)
            if changed := [key for key, value in about.items() if saved["about"].get(key) != value]:
                raise InputError(f"{path}: was made with another {', '.join(changed)}")
            for name, part in parts.items():
                part.load_state_dict(saved[name])
            trainer.state = State(**saved["state"])
        except InputError:
            raise
        except DAMAGE:
            raise InputError(f"{path}: is damaged, or no checkpoint of ours") from None
        yield from trainer.curve
    for progress in trainer.run():
        states = {name: part.state_dict() for name, part in parts.items()}
        draft = path.with_name(path.name + ".part")
        torch.save(states | {"about": about, "state": vars(trainer.state)}, draft)
        draft.replace(path)
        yield progress
