"""Floors on which robots drive along a network of straight stretches."""

from abc import ABC, abstractmethod
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from fairx_allocation.model.floor import Array, Floor, Pose, points, straight_lines

FIELD_BYTES = 150_000_000
REMEMBERED_POINTS = 30_000
AT_ONCE = 50_000  # pairs, to bound the memory
TINY = 1e-9  # SciPy reads a length of zero as no edge


class Access(NamedTuple):
    """How each of some points joins the network."""

    via: Array  # [points, 2]: the nearest position that is on it
    offset: Array  # metres between the point and `via`; infinite if it cannot join
    nodes: NDArray[Any]  # [points, links]
    metres: Array  # [points, links] between `via` and each node; infinite where there is no link


class Roadmap(Floor, ABC):
    """One search for each goal, kept, answers for every origin."""

    straight = False

    def __init__(self, nodes: Array, edges: NDArray[Any]) -> None:
        """`edges` is [edges, 2]: from which node to which."""
        self.nodes = nodes
        start, end = np.unique(edges, axis=0).T
        metres = np.linalg.norm(nodes[start] - nodes[end], axis=1) + TINY
        self._backward = csr_matrix((metres, (end, start)), shape=(len(nodes), len(nodes)))
        self._known: dict[tuple[float, float, bool], Array] = {}  # each `Access` as one row
        self._field = lru_cache(FIELD_BYTES // (8 * len(nodes) + 500))(self._search)
        self._distance = lru_cache(REMEMBERED_POINTS)(self._measure)
        self._route = lru_cache(2000)(self._trace)

    @abstractmethod
    def join(self, positions: Array, arriving: bool) -> Access:
        """Link origins to the nodes that they can reach, or goals to those that reach them."""

    @abstractmethod
    def direct(self, origins: Access, goals: Access, gaps: Array) -> NDArray[np.bool_]:
        """Return the [origins, goals] whose `via` points are joined with no node between."""

    def distances(self, origins: Array, goals: Array) -> Array:
        if not len(origins) or not len(goals):
            return np.zeros((len(origins), len(goals)))
        if (parts := min(len(goals), len(origins) * len(goals) // AT_ONCE)) > 1:
            return np.hstack(
                [self.distances(origins, some) for some in np.array_split(goals, parts)]
            )
        leaving, arriving = self._access(origins, False), self._access(goals, True)
        linked = np.isfinite(leaving.metres).any(axis=0) | (np.arange(leaving.metres.shape[1]) == 0)
        nodes = leaving.nodes.T[linked]
        onward = np.array([self._field(x, y)[0].take(nodes) for x, y in goals.tolist()])
        through = (onward + leaving.metres.T[linked]).min(axis=1).T
        gaps = straight_lines(leaving.via, arriving.via)
        between = np.where(self.direct(leaving, arriving, gaps), gaps, through)
        hops = straight_lines(origins, goals)
        total = leaving.offset[:, None] + between + arriving.offset
        return np.where(is_hop(hops, leaving, arriving), hops, total)

    def distance(self, origin: Pose, goal: Pose) -> float:
        return self._distance(origin, goal)

    def route(self, origin: Pose, goal: Pose) -> list[Pose]:
        return self._route(origin, goal)

    def _measure(self, origin: Pose, goal: Pose) -> float:
        return float(self.distances(points([origin]), points([goal]))[0, 0])

    def _trace(self, origin: Pose, goal: Pose) -> list[Pose]:
        if self.distance(origin, goal) == np.inf:
            return [origin]
        leaving = self._access(points([origin]), False)
        arriving = self._access(points([goal]), True)
        if is_hop(np.array([[origin.gap(goal)]]), leaving, arriving)[0, 0]:
            return [origin, goal]
        path = []
        if not self.direct(leaving, arriving, straight_lines(leaving.via, arriving.via))[0, 0]:
            remaining, following = self._field(goal.x, goal.y)
            node = leaving.nodes[0, (remaining[leaving.nodes[0]] + leaving.metres[0]).argmin()]
            while node < len(self.nodes):
                path.append(node)
                node = following[node]
        corners = np.vstack([leaving.via, self.nodes[path], arriving.via]).tolist()
        inner = (Pose(x, y) for (x, y), _ in groupby(corners))
        return [origin, *(p for p in inner if min(p.gap(origin), p.gap(goal)) > TINY), goal]

    def _access(self, positions: Array, arriving: bool) -> Access:
        keys = [(x, y, arriving) for x, y in positions.tolist()]
        if len(self._known) > REMEMBERED_POINTS + len(keys):
            self._known.clear()
        if new := list(dict.fromkeys(key for key in keys if key not in self._known)):
            joined = self.join(np.array([key[:2] for key in new]), arriving)
            self._known.update(zip(new, np.column_stack(joined), strict=True))
        table = np.array([self._known[key] for key in keys])
        split = (table.shape[1] + 3) // 2
        return Access(table[:, :2], table[:, 2], table[:, 3:split].astype(int), table[:, split:])

    def _search(self, x: float, y: float) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """Return, for each node, the metres to a goal's `via` and the next node on the way."""
        access = self._access(np.array([[x, y]]), True)
        graph, goal = self._backward, len(self.nodes)
        linked = np.isfinite(access.metres[0])
        data = np.concatenate([graph.data, access.metres[0, linked] + TINY])
        indices = np.concatenate([graph.indices, access.nodes[0, linked]]).astype(np.int32)
        rows = np.append(graph.indptr, len(data)).astype(np.int32)
        with_goal = csr_matrix((data, indices, rows), shape=(goal + 1, goal + 1))
        metres, following = dijkstra(with_goal, indices=goal, return_predecessors=True)
        return metres.astype(np.float32), following


def is_hop(gaps: Array, origins: Access, goals: Access) -> NDArray[np.bool_]:
    """Points nearer to each other than to the network are joined straight."""
    nearer = gaps <= np.maximum(origins.offset[:, None], goals.offset) + TINY
    return nearer & (goals.offset < np.inf)
