"""Occupancy maps, read as Nav2's map_server reads them."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from fairx_allocation.model.checks import (
    FieldError,
    InputError,
    check_choice,
    check_number,
    located,
)
from fairx_allocation.model.files import read_yaml
from fairx_allocation.model.floor import Array, Pose
from fairx_allocation.model.rows import Row, read_position

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
MAX_CELLS = 36_000_000
KEYS = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh", "mode")


@dataclass(frozen=True, eq=False)
class Grid:
    """Row 0 is the bottom, as in an OccupancyGrid. `origin` is the outer corner of cell (0, 0)."""

    cells: NDArray[np.int8]
    resolution: float
    origin: Pose

    @cached_property
    def passable(self) -> NDArray[np.bool_]:
        """Unknown space is not: on a SLAM map it is mostly what lies behind walls."""
        return (self.cells >= FREE) & (self.cells < OCCUPIED)

    @cached_property
    def clearance(self) -> NDArray[np.float32]:
        """Return the metres from each cell's centre to the nearest wall or the map's edge."""
        cells = ndimage.distance_transform_edt(np.pad(self.passable, 1))[1:-1, 1:-1]
        return ((cells - 0.5) * self.resolution).astype(np.float32)

    @cached_property
    def rotation(self) -> Array:
        cos, sin = math.cos(self.origin.yaw or 0.0), math.sin(self.origin.yaw or 0.0)
        return np.array([[cos, sin], [-sin, cos]])

    def to_cells(self, positions: Array) -> Array:
        """Map [..., 2] metres to fractional (column, row)."""
        return (positions - self.origin[:2]) @ self.rotation.T / self.resolution

    def to_metres(self, cells: Array) -> Array:
        return cells * self.resolution @ self.rotation + self.origin[:2]

    def index(self, positions: Array) -> tuple[Any, Any]:
        """Return rows and columns; a position off the map gets the nearest cell on it."""
        cells = self.to_cells(positions).clip(0, np.array(self.cells.shape[::-1]) - 1).astype(int)
        return cells[..., 1], cells[..., 0]

    def finer(self, resolution: float) -> "Grid":
        """Split cells that are too coarse to tell where a robot fits."""
        affordable = math.isqrt(4_000_000 // self.cells.size)
        parts = max(1, min(math.ceil(self.resolution / resolution - 1e-6), affordable))
        cells = self.cells.repeat(parts, axis=0).repeat(parts, axis=1)
        return Grid(cells, self.resolution / parts, self.origin)

    def save(self, path: Path) -> None:
        image = path.with_suffix(".png")
        shades = np.select([self.passable, self.cells == OCCUPIED], [254, 0], 205)
        Image.fromarray(shades[::-1].astype(np.uint8)).save(image)
        origin = [self.origin.x, self.origin.y, self.origin.yaw or 0.0]
        values = (image.name, self.resolution, origin, 0, 0.65, 0.196, "trinary")
        path.write_text(yaml.safe_dump(dict(zip(KEYS, values, strict=True))), encoding="utf-8")


def read_grid(path: Path) -> Grid:
    document = read_yaml(path)
    with located(path):
        if not isinstance(document, dict):
            raise InputError("must be a map_server YAML file")
        row = Row({key: document.get(key) for key in KEYS}, KEYS)  # map_server ignores the rest
        check_number("resolution", row.number("resolution"), 1e-3, 1000)
        with located("field 'origin'"):
            origin = read_position(row.items("origin"), {})
        mode = row.text("mode").lower() if "mode" in row else "trinary"
        check_choice("mode", mode, ("trinary", "scale", "raw"))
        grey, opaque = read_image(path.parent / row.text("image"))
        cells = occupancies(row, mode)[grey]
        if mode != "raw":
            cells[~opaque] = UNKNOWN
    return Grid(cells[::-1], row.number("resolution"), origin)


def occupancies(row: Row, mode: str) -> NDArray[np.int8]:
    """Return the cell value for each of the 256 greys."""
    greys = np.arange(256)
    if mode == "raw":
        return np.where(greys <= OCCUPIED, greys, UNKNOWN).astype(np.int8)
    free, occupied = row.number("free_thresh"), row.number("occupied_thresh")
    check_number("free_thresh", free, 0, 1)
    check_number("occupied_thresh", occupied, free, 1)
    # Single precision, as in map_server: it decides on which side of a threshold a grey falls.
    darkness = greys.astype(np.float32) / np.float32(255)
    if not ("negate" in row and row.flag("negate")):
        darkness = 1 - darkness
    # At least 1, so that FREE means just what is under the threshold; all below 100 is passable.
    scaled = np.round(100 * (darkness - free) / max(occupied - free, 1e-9)).clip(min=1)
    sides = [darkness <= np.float32(free), darkness >= np.float32(occupied)]
    between = scaled if mode == "scale" else UNKNOWN
    return np.select(sides, [FREE, OCCUPIED], between).astype(np.int8)


def read_image(path: Path) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Return each pixel's grey, and whether it is opaque."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_CELLS:
                raise FieldError("image", f"{path} has more than {MAX_CELLS:,} pixels")
            if image.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale
                grey = np.round(np.asarray(image) / 257).astype(np.uint8)
                return grey, np.ones(grey.shape, dtype=bool)
            pixels = np.asarray(image.convert("RGBA").convert("LA"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        if isinstance(error, InputError):
            raise
        cause = getattr(error, "strerror", None) or error
        raise FieldError("image", f"{path} cannot be read: {cause}") from None
    return pixels[..., 0], pixels[..., 1] == 255
