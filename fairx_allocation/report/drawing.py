"""A site as the page draws it."""

import base64
import io
import math
from typing import Any

import numpy as np
from PIL import Image

from fairx_allocation.model.map_floor import MapFloor
from fairx_allocation.model.occupancy import OCCUPIED, Grid
from fairx_allocation.model.route_graph import RouteGraph
from fairx_allocation.model.site import Site

LONGEST_SIDE = 2048  # pixels
WALL, WALL_OPACITY, UNKNOWN_OPACITY = (122, 136, 160), 190, 50  # for light and dark pages alike


def drawing(site: Site) -> dict[str, Any]:
    floor = site.floor
    lanes = floor.nodes[floor.edges].round(2).tolist() if isinstance(floor, RouteGraph) else []
    return {
        "map": picture(floor.grid) if isinstance(floor, MapFloor) else None,
        "lanes": lanes,
        "places": [[pose.x, pose.y, name] for name, pose in site.places.items()],
        "parking": site.parking_points.tolist(),
        "chargers": site.charger_points.tolist(),
    }


def picture(grid: Grid) -> dict[str, Any]:
    """The image's first row is the grid's; `corners` are its origin and the ends of its sides."""
    opacity = np.where(grid.passable, np.uint8(0), np.uint8(UNKNOWN_OPACITY))
    opacity[grid.cells == OCCUPIED] = WALL_OPACITY
    cells_per_pixel = math.ceil(max(opacity.shape) / LONGEST_SIDE)
    mask = Image.fromarray(opacity).reduce(cells_per_pixel)
    size = np.array(mask.size, float) * cells_per_pixel
    mask.putpalette([part for alpha in range(256) for part in (*WALL, alpha)], "RGBA")
    mask.save(file := io.BytesIO(), "png")
    return {
        "image": "data:image/png;base64," + base64.b64encode(file.getvalue()).decode(),
        "corners": grid.to_metres(size * [[0, 0], [1, 0], [0, 1]]).tolist(),
    }
