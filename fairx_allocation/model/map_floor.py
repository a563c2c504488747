"""Driving among the walls of an occupancy map."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from fairx_allocation.model.checks import FieldError
from fairx_allocation.model.floor import Array, Floor, Pose, points
from fairx_allocation.model.occupancy import OCCUPIED, Grid
from fairx_allocation.model.roadmap import Access, Roadmap

Mask = NDArray[np.bool_]

FINEST = 0.05  # metres; coarser maps are split to this
LATTICE_NODES = 700
DETAIL = 0.2  # metres between nodes around corners and through narrow passages
EDGES = (48, 28)  # to the nearest lattice and detail nodes; 48 keeps open ground within 1.3%
LINKS = (20, 20)  # likewise for a robot or a stop
STANDOFF = 0.2  # metres by which a stop may be too near a wall for the robot's centre


class MapFloor(Floor):
    """The map for robots of one radius. Its roadmap is built when first needed."""

    straight = False

    def __init__(self, grid: Grid, radius: float, family: "dict[float, MapFloor] | None" = None):
        self.grid = grid.finer(FINEST) if family is None else grid
        self.radius = radius
        self._family = {} if family is None else family
        self._family[radius] = self

    @cached_property
    def roadmap(self) -> "MapRoadmap":
        return MapRoadmap(self.grid, self.radius)

    def for_radius(self, radius: float) -> Floor:
        return self._family.get(radius) or MapFloor(self.grid, radius, self._family)

    def distances(self, origins: Array, goals: Array) -> Array:
        return self.roadmap.distances(origins, goals)

    def distance(self, origin: Pose, goal: Pose) -> float:
        return self.roadmap.distance(origin, goal)

    def route(self, origin: Pose, goal: Pose) -> list[Pose]:
        return self.roadmap.route(origin, goal)

    def clearance(self, positions: Array) -> Array:
        rows_and_columns = self.grid.to_cells(positions).reshape(-1, 2).T[::-1] - 0.5
        metres = ndimage.map_coordinates(self.grid.clearance, rows_and_columns, order=1)
        return metres.reshape(positions.shape[:-1])

    def check(self, pose: Pose, field: str) -> None:
        cell, where = self.grid.to_cells(points([pose]))[0], f"({pose.x:g}, {pose.y:g})"
        if (cell < 0).any() or (cell >= self.grid.cells.shape[::-1]).any():
            raise FieldError(field, f"{where} is outside the map")
        index = int(cell[1]), int(cell[0])
        if not self.grid.passable[index]:
            inside = "a wall" if self.grid.cells[index] == OCCUPIED else "unmapped space"
            raise FieldError(field, f"{where} is inside {inside}")

    def save(self, folder: Path) -> dict[str, str]:
        self.grid.save(folder / "map.yaml")
        return {"map": "map.yaml"}


class MapRoadmap(Roadmap):
    """A lattice over open ground, with more nodes at corners and in narrow passages.

    It is small enough that a new goal takes milliseconds, where a search of the cells takes a
    large part of a second.
    """

    def __init__(self, grid: Grid, radius: float) -> None:
        self.grid = grid
        self.fits = grid.clearance >= max(radius, 1e-6)
        # A robot in the middle of an edge must see its ends, whichever cells the line grazes.
        self._nearly_fits = grid.clearance >= max(radius - 0.75 * grid.resolution, 1e-6)
        self.spacing = max(3, round(math.sqrt(self.fits.sum() / LATTICE_NODES)))
        kinds = [self._lattice(), self._details(radius)]
        self._trees = [KDTree(kind) for kind in kinds]
        self._rim = KDTree(self._centres(self.fits & ~ndimage.binary_erosion(self.fits)))
        self.nodes = np.vstack([*kinds, grid.to_metres(np.zeros((1, 2)))])  # the last is a filler
        ends, seen = self._visible_nodes(self.nodes[:-1], EDGES, self.fits)
        edges = np.column_stack([np.nonzero(seen)[0], ends[seen]])
        super().__init__(self.nodes, np.vstack([edges, edges[:, ::-1]]))

    def join(self, positions: Array, arriving: bool) -> Access:
        via = positions.copy()
        cells = self.grid.to_cells(positions)
        off_map = np.asarray(((cells < 0) | (cells >= self.fits.shape[::-1])).any(axis=1))
        cramped = off_map | ~self._nearly_fits[self.grid.index(positions)]
        trapped = cramped.copy()
        if self._rim.n and cramped.any():
            via[cramped], trapped[cramped] = self._way_out(positions[cramped], off_map[cramped])
        offset = np.linalg.norm(via - positions, axis=1)
        if arriving:  # a robot gets out of any tight spot, but is not sent into one
            offset[(offset > STANDOFF) | trapped] = np.inf
        nodes, seen = self._visible_nodes(via, LINKS, self._nearly_fits)
        metres = np.linalg.norm(self.nodes[nodes] - via[:, None], axis=2)
        return Access(via, offset, nodes, np.where(seen, metres, np.inf))

    def direct(self, origins: Access, goals: Access, gaps: Array) -> Mask:
        near = gaps < 4 * self.spacing * self.grid.resolution
        rows, columns = np.nonzero(near)
        near[near] = self._sees(origins.via[rows], goals.via[columns], self._nearly_fits)
        return near

    def _way_out(self, positions: Array, off_map: Mask) -> tuple[Array, Mask]:
        """Return the nearest spots where the robot fits, and for which none is in sight."""
        ranks = np.arange(1, min(self._rim.n, 24) + 1)
        spots = self._rim.data[self._rim.query(positions, ranks)[1]]
        starts, passable = positions.repeat(len(ranks), axis=0), self.grid.passable
        seen = self._sees(starts, spots.reshape(-1, 2), passable).reshape(len(positions), -1)
        seen[off_map | ~passable[self.grid.index(positions)]] = True  # it is badly localised
        trapped = np.asarray(~seen.any(axis=1))
        nearest = spots[np.arange(len(positions)), seen.argmax(axis=1)]
        return np.where(trapped[:, None], positions, nearest), trapped

    def _lattice(self) -> Array:
        chosen = np.zeros_like(self.fits)
        chosen[self.spacing // 2 :: self.spacing, self.spacing // 2 :: self.spacing] = True
        return self._centres(chosen & self.fits)

    def _details(self, radius: float) -> Array:
        clearance, cell = self.grid.clearance, self.grid.resolution
        window = 2 * math.ceil(max(radius, DETAIL) / cell) + 1
        # Beside a straight wall half of the surroundings are free; at an outer corner, more.
        openness = ndimage.uniform_filter(self.fits.astype(np.float32), window) - 0.5 - 0.5 / window
        corners = self.fits & (clearance < radius + 1.5 * cell) & (openness > 0.04)
        ridges = clearance - ndimage.uniform_filter(clearance, 3) > 0.2 * cell
        narrow = self.fits & ridges & (clearance < radius + 0.75 * self.spacing * cell)
        tight = narrow & (clearance < radius + DETAIL)
        block = max(1, round(DETAIL / cell))
        picks = [
            thinned(corners, openness, block),
            thinned(tight, clearance, block),
            thinned(narrow & ~tight, clearance, max(block, self.spacing // 2)),
        ]
        return self.grid.to_metres(np.unique(np.vstack(picks), axis=0)[:, ::-1].astype(float) + 0.5)

    def _centres(self, cells: Mask) -> Array:
        return self.grid.to_metres(np.argwhere(cells)[:, ::-1].astype(float) + 0.5)

    def _visible_nodes(
        self, origins: Array, counts: tuple[int, int], free: Mask
    ) -> tuple[Any, Mask]:
        """Return [origins, links] nearby nodes of both kinds, and which of them are in sight."""
        found, first, filler = [], 0, len(self.nodes) - 1
        reach = 4.5 * self.spacing * self.grid.resolution
        for tree, count in zip(self._trees, counts, strict=True):
            nearest = tree.query(origins, count, distance_upper_bound=reach)[1]
            found.append(np.where(nearest < tree.n, nearest + first, filler))
            first += tree.n
        nodes = np.hstack(found)
        seen = nodes != filler
        seen[seen] = self._sees(origins[np.nonzero(seen)[0]], self.nodes[nodes[seen]], free)
        return nodes, seen

    def _sees(self, starts: Array, ends: Array, free: Mask) -> Mask:
        """Return which straight lines stay on free cells."""
        seen = np.ones(len(starts), dtype=bool)
        for first in range(0, len(starts), 2000):  # in parts, to bound the memory
            start, end = (self.grid.to_cells(side[first : first + 2000]) for side in (starts, ends))
            samples = np.linspace(0, 1, int(abs(end - start).max()) + 2, dtype=np.float32)
            start, change = start.astype(np.float32), (end - start).astype(np.float32)
            columns, rows = (
                (start[:, [a]] + change[:, [a]] * samples).astype(np.int32) for a in (0, 1)
            )
            on_free = free.ravel().take(rows * free.shape[1] + columns, mode="clip")
            seen[first : first + 2000] = on_free.all(axis=1)
        return seen


def thinned(candidates: Mask, merit: NDArray[Any], block: int) -> NDArray[np.intp]:
    """Return the [row, column] of the best candidate in each square block of cells."""
    cells = np.argwhere(candidates)[np.argsort(-merit[candidates], kind="stable")]
    return cells[np.unique(cells // block, axis=0, return_index=True)[1]]
