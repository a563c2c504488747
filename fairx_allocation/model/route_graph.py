"""Driving along the one-way lanes of a Nav2 route graph."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairx_allocation.model.checks import FieldError, InputError, located
from fairx_allocation.model.files import read_text
from fairx_allocation.model.floor import Array
from fairx_allocation.model.roadmap import Access, Roadmap
from fairx_allocation.model.rows import Row, read_position

LINKS = 4  # lanes that may be equally near: two directions, at a crossing of two
SAME = 1e-6  # metres
PROPERTIES = ("id", "startid", "endid", "frame")


class RouteGraph(Roadmap):
    """A position off the graph is joined straight to the nearest point of a lane."""

    one_way = True

    def __init__(self, nodes: Array, edges: NDArray[Any], text: str) -> None:
        super().__init__(nodes, edges)
        self.edges, self._text = edges, text
        self._starts, ends = (nodes @ [1, 1j])[edges.T]  # as x + iy
        self._spans = ends - self._starts
        self._inverses = self._spans.conj() / np.maximum(abs(self._spans), SAME) ** 2
        self._keys, lanes = np.unique(edges[:, 0] * len(nodes) + edges[:, 1], return_index=True)
        self._lengths = abs(self._spans[lanes])

    def join(self, positions: Array, arriving: bool) -> Access:
        joined = (self._join_one(position, arriving) for position in positions)
        return Access(*map(np.array, zip(*joined, strict=True)))

    def direct(self, origins: Access, goals: Access, gaps: Array) -> NDArray[np.bool_]:
        # On one lane, from the goal's entry node to the origin's exit node, the two overlap.
        joined = gaps < SAME
        farthest_exit = origins.metres.max(axis=1, where=origins.metres < np.inf, initial=0)
        rows, columns = np.nonzero(gaps < farthest_exit[:, None] + SAME)
        if len(rows):
            exits, entries = origins.nodes[rows, :, None], goals.nodes[columns, None]
            keys = entries * len(self.nodes) + exits
            found = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
            overlap = (
                origins.metres[rows, :, None] + goals.metres[columns, None] - self._lengths[found]
            )
            in_line = abs(overlap - gaps[rows, columns, None, None]) < SAME
            joined[rows, columns] |= (in_line & (self._keys[found] == keys)).any(axis=(1, 2))
        return joined

    def save(self, folder: Path) -> dict[str, str]:
        (folder / "graph.geojson").write_text(self._text, encoding="utf-8")
        return {"graph": "graph.geojson"}

    def _join_one(self, position: Array, arriving: bool) -> tuple[Any, ...]:
        along = ((complex(*position) - self._starts) * self._inverses).real.clip(0, 1)
        nearest = self._starts + along * self._spans
        offsets = abs(nearest - complex(*position))
        closest = nearest[offsets.argmin()]
        via = np.array([closest.real, closest.imag])
        ends = self.edges[abs(nearest - closest) < SAME]
        at_node = np.linalg.norm(self.nodes[ends] - via, axis=2) < SAME
        candidates = ends[at_node] if at_node.any() else ends[:, 0 if arriving else 1]
        linked = np.unique(candidates)[:LINKS]
        metres = np.full(LINKS, np.inf)
        metres[: len(linked)] = np.linalg.norm(self.nodes[linked] - via, axis=1)
        return via, offsets.min(), np.resize(linked, LINKS), metres


def read_graph(path: Path) -> RouteGraph:
    """As in Nav2, an edge runs straight from `startid` to `endid`, whatever its geometry."""
    text = read_text(path)
    with located(path):
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"is not valid JSON: {error}") from None
        features = document.get("features") if isinstance(document, dict) else None
        if not isinstance(features, list):
            raise FieldError("features", "must be a list of nodes and edges")
        nodes: dict[int, tuple[float, float]] = {}
        lanes = []
        for number, feature in enumerate(features, start=1):
            with located(f"feature {number}"):
                geometry, row = read_feature(feature)
                if geometry.get("type") == "Point":
                    if row.integer("id") in nodes:
                        raise FieldError("id", f"{row.text('id')} is used twice")
                    if "frame" in row and row.text("frame") != "map":
                        raise FieldError("frame", f"must be 'map', got {row.text('frame')!r}")
                    with located("field 'coordinates'"):
                        pose = read_position(geometry.get("coordinates"), {})
                    nodes[row.integer("id")] = pose[:2]
                elif geometry.get("type") in ("LineString", "MultiLineString"):
                    lanes.append((number, row))
        if not lanes:
            raise InputError("has no edges")
        rows, edges = {node: index for index, node in enumerate(nodes)}, []
        for number, row in lanes:
            with located(f"feature {number}"):
                for key in ("startid", "endid"):
                    if row.integer(key) not in rows:
                        raise FieldError(key, f"there is no node {row.text(key)}")
                edges.append((rows[row.integer("startid")], rows[row.integer("endid")]))
    return RouteGraph(np.array(list(nodes.values())), np.array(edges), text)


def read_feature(feature: Any) -> tuple[dict[str, Any], Row]:
    for key in ("geometry", "properties"):
        if not isinstance(feature, dict) or not isinstance(feature.get(key), dict):
            raise FieldError(key, "is missing")
    properties = {key: feature["properties"].get(key) for key in PROPERTIES}
    return feature["geometry"], Row(properties, PROPERTIES)
