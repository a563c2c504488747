"""Temporal-difference learning on the matched joint action.

The joint Q is a central critic's value of the fleet's state, plus the Q of each matched option,
less the mean of that sum under the exploring policy. A second draw of the noisy matching stands
for the mean, so that whatever the critic misses of the state is not credited to the options.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.lib.recfunctions import structured_to_unstructured
from torch import Tensor, nn

from fairx_allocation.learning.compiled.episode import Episode
from fairx_allocation.learning.compiled.state import CRITIC_INPUTS, compiled
from fairx_allocation.learning.qnetwork import Contrasts, QNetwork
from fairx_allocation.model.floor import Array
from fairx_allocation.policy.observation import FEATURES

# In cycles, each the time from one task's announcement to the next for a busy robot:
DISCOUNT_TIME, TRACE_TIME = 3.0, 1.0
CRITIC_STEPS, CRITIC_BATCH, MINIBATCHES = 40, 1024, 8
# Fairness is paid through its price and is no part of the reward, so TD cannot value it.
SEEN = torch.tensor(["standing" not in name for name in FEATURES])


@compiled
def traced_back(errors: Array, decay: Array) -> Array:
    total = errors.copy()
    for step in range(len(total) - 2, -1, -1):
        total[step] += decay[step] * total[step + 1]
    return total


class TemporalDifference(nn.Module):
    def __init__(self, network: QNetwork, rng: torch.Generator) -> None:
        super().__init__()
        self.critic = nn.Sequential(nn.Linear(len(CRITIC_INPUTS), 32), nn.Tanh(), nn.Linear(32, 1))
        for weights in self.critic.parameters():
            nn.init.uniform_(weights, -0.3, 0.3, generator=rng)
        groups = [{"params": self.critic.parameters()}, {"params": network.parameters()}]
        self.optimizer = torch.optim.Adam(groups, lr=1e-2)

    def advantages(
        self, episodes: Sequence[Episode], rng: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Fit the critic; return each step's TD(lambda) error and how far to trust it."""
        steps = np.concatenate([episode.trace.steps for episode in episodes])
        lengths = [len(episode.trace.steps) for episode in episodes]
        notices = [(one.jobs["ready"] - one.jobs["release"]).mean() for one in episodes]
        cycles = np.diff(steps["time"], append=0) / (steps["cycle"] + np.repeat(notices, lengths))
        rewards = -np.diff(steps["cost"], append=0) / steps["trip"]
        last = np.cumsum(lengths) - 1
        cycles[last], rewards[last] = np.inf, 0.0
        discount, robots = np.exp(-cycles / DISCOUNT_TIME), steps["robots"]
        states = torch.tensor(structured_to_unstructured(steps[list(CRITIC_INPUTS)], np.float32))
        states = states.clamp(max=4)
        with torch.no_grad():
            values = self.critic(states)[:, 0].numpy() * robots
        errors = np.sqrt(discount) * rewards + discount * np.roll(values, -1) - values
        errors = traced_back(errors, discount * np.exp(-cycles / TRACE_TIME))
        targets = torch.tensor((values + errors) / robots, dtype=torch.float32)
        for _ in range(CRITIC_STEPS):
            batch = torch.randint(len(states), (CRITIC_BATCH,), generator=rng)
            estimates = self.critic(states[batch])[:, 0]
            self._descend(nn.functional.huber_loss(estimates, targets[batch]))
        # A large or overloaded fleet's returns scatter far more than a small, calm one's.
        scatter = [np.mean(part**2) + 0.1 for part in np.split(errors, last[:-1] + 1)]
        trust = 1 / np.repeat(scatter, lengths)
        return torch.tensor(errors).float(), torch.tensor(trust / trust.mean()).float()

    def learn(
        self,
        network: QNetwork,
        episodes: Sequence[Episode],
        contrasts: Contrasts,
        rate: float,
        penalty: Callable[[Contrasts], Tensor],
        rng: torch.Generator,
    ) -> None:
        errors, trust = self.advantages(episodes, rng)
        self.optimizer.param_groups[1]["lr"] = rate
        for index in range(min(MINIBATCHES, len(contrasts.step))):
            batch = contrasts.part(index, MINIBATCHES)
            lead = batch.by_decision(batch.explicit + network(batch.inputs * SEEN))
            # Two draws differ twice as much, in variance, as one does from the mean.
            squares = trust[batch.step] * (lead - 2 * errors[batch.step]) ** 2
            self._descend(squares.mean() + penalty(batch))

    def _descend(self, loss: Tensor) -> None:
        self.optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimizer.step()
