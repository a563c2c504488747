"""The shared Q-network's forward pass and its file format."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairx_allocation.model.checks import InputError, located
from fairx_allocation.model.files import read_text
from fairx_allocation.model.floor import Array
from fairx_allocation.policy.observation import FEATURES

FORMAT = 1
SHIPPED = Path(__file__).with_name("weights.json")
MAX_WEIGHT = 1e3


@dataclass(frozen=True)
class Network:
    """ReLU layers [inputs, outputs] without biases, so that all relevance reaches the inputs."""

    layers: tuple[Array, ...]

    def activations(self, inputs: Array) -> list[Array]:
        """Return what enters each layer."""
        entering = [inputs]
        for layer in self.layers[:-1]:
            entering.append(np.maximum(entering[-1] @ layer, 0.0))
        return entering

    def value(self, inputs: Array) -> Array:
        """Map [..., features] to the long-run value of each option, in typical trips."""
        last = self.activations(inputs.reshape(-1, inputs.shape[-1]))[-1]
        return (last @ self.layers[-1]).reshape(inputs.shape[:-1])

    def digest(self) -> str:
        return hashlib.sha256(b"".join(layer.tobytes() for layer in self.layers)).hexdigest()

    def save(self, path: Path, training: dict[str, object]) -> None:
        layers = [layer.tolist() for layer in self.layers]
        document = {"format": FORMAT, "training": training, "features": FEATURES, "layers": layers}
        # Through a second file, so that an interrupted run never leaves half a policy.
        draft = path.with_name(path.name + ".part")
        draft.write_text(json.dumps(document) + "\n", encoding="utf-8")
        draft.replace(path)


def load_network(path: Path) -> Network:
    text = read_text(path)
    with located(path):
        try:
            document = json.loads(text)
            if (version := document["format"]) != FORMAT:
                raise InputError(f"has weights format {version}; this version reads {FORMAT}")
            names = list(document["features"])
            layers = [np.array(layer, dtype=float) for layer in document["layers"]]
            if unknown := set(names) - set(FEATURES):
                raise InputError(f"needs features that this version lacks: {sorted(unknown)}")
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"is not a weights file ({error})") from None
        width = len(names)
        for number, layer in enumerate(layers, start=1):
            if layer.ndim != 2 or len(layer) != width or not (abs(layer) < MAX_WEIGHT).all():
                raise InputError(f"layer {number} is damaged: {width} rows of weights are needed")
            width = layer.shape[1]
        if not layers or width != 1:
            raise InputError("the last layer must have one output")
    # Inputs are found by name, so a file stays valid when features are added.
    first = np.zeros((len(FEATURES), layers[0].shape[1]))
    first[[FEATURES.index(name) for name in names]] = layers[0]
    return Network((first, *layers[1:]))
