"""`best_pairs` with the serving bonus, by shortest augmenting paths."""

import numpy as np

from fairx_allocation.learning.compiled.state import compiled
from fairx_allocation.learning.world import NEVER
from fairx_allocation.model.floor import Array
from fairx_allocation.policy.situation import NONE, Indices

BARRED = -NEVER


@compiled
def match(scores: Array) -> Indices:
    """Return each column's row, serving as many columns as can be."""
    rows, columns = scores.shape
    largest = 0.0
    for score in scores.flat:
        largest = max(largest, abs(score) * (score > BARRED))
    bonus, costs = 1 + 2 * min(rows, columns) * largest, np.zeros_like(scores)
    for row in range(rows):
        for column in range(columns):
            if scores[row, column] > BARRED:
                costs[row, column] = -scores[row, column] - bonus
    flipped, best = rows > columns, np.full(columns, NONE)
    partners = cheapest(costs.T.copy() if flipped else costs)
    for index in range(max(rows, columns)):
        row, column = (index, partners[index]) if flipped else (partners[index], index)
        if partners[index] != NONE and costs[row, column]:
            best[column] = row
    return best


@compiled
def cheapest(costs: Array) -> Indices:
    """Return each column's row; there are no more rows than columns."""
    rows, columns = costs.shape
    row_price, column_price, slack = np.zeros(rows), np.zeros(columns + 1), np.empty(columns + 1)
    owner, before = np.full(columns + 1, NONE), np.full(columns + 1, NONE)
    reached = np.zeros(columns + 1, np.bool_)
    for newcomer in range(rows):
        at, owner[columns] = columns, newcomer  # a spare column is the root of its search
        slack[:], reached[:] = NEVER, False
        while owner[at] != NONE:
            row, nearest, reached[at] = owner[at], columns, True
            for column in range(columns):
                if not reached[column]:
                    reduced = costs[row, column] - row_price[row] - column_price[column]
                    if reduced < slack[column]:
                        slack[column], before[column] = reduced, at
                    if slack[column] < slack[nearest]:
                        nearest = column
            if nearest == columns:
                raise ValueError("a score is not a number")
            at, step = nearest, slack[nearest]
            for column in range(columns + 1):
                if reached[column]:
                    row_price[owner[column]] += step
                    column_price[column] -= step
                else:
                    slack[column] -= step
        while at != columns:
            owner[at], at = owner[before[at]], before[at]
    return owner
