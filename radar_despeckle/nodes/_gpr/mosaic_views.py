"""Publishes a growing mosaic's slice and cracks around the vehicle."""

from typing import TYPE_CHECKING

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from radar_despeckle import topics
from radar_despeckle.nodes._base.messages import image_message
from radar_despeckle.nodes._base.qos import reliable_publisher
from radar_despeckle.nodes._gpr.crack_markers import crack_markers

if TYPE_CHECKING:
    from radar_despeckle.pipelines._live.open_site import OpenSite

# 0 is no data, which a map shows as unknown.
_OCCUPANCY = np.concatenate([[-1], np.linspace(0, 100, 255).round()]).astype(np.int8)


class MosaicViews:
    def __init__(self, node: Node, frame: str) -> None:
        self.header = Header(frame_id=frame)
        self.slice_changed = self.cracks_changed = False
        self._crack_listeners = 0
        self._image = reliable_publisher(node, Image, topics.GPR_MOSAIC, depth=2)
        self._map = reliable_publisher(node, OccupancyGrid, topics.GPR_MAP, depth=2)
        self._markers = reliable_publisher(node, MarkerArray, topics.GPR_CRACKS, depth=2)

    def publish(self, site: "OpenSite", depth: float, size: float) -> None:
        """Whatever has changed and is wanted."""
        origin = complex(*site.mosaic.layout.origin)
        as_image, as_map = self._image.get_subscription_count(), self._map.get_subscription_count()
        if self.slice_changed and (as_image or as_map):
            self.slice_changed = False
            window, grey = site.view(depth, size)
            if as_image:
                self._image.publish(image_message(grey, self.header))
            if as_map:
                corner = complex(window.bounds.west, window.bounds.south) - origin
                self._map.publish(self._occupancy(grey, window.cell, corner))
        # A new subscriber gets the cracks at once: on a parked vehicle they never change.
        before, listeners = self._crack_listeners, self._markers.get_subscription_count()
        self._crack_listeners = listeners
        if listeners > before or listeners and self.cracks_changed:
            self.cracks_changed = False
            self._markers.publish(crack_markers(site.cracks_nearby(), origin, self.header))

    def _occupancy(self, grey: np.ndarray, cell: float, south_west: complex) -> OccupancyGrid:
        grid = OccupancyGrid(header=self.header)
        grid.info.map_load_time, grid.info.resolution = self.header.stamp, cell
        grid.info.height, grid.info.width = grey.shape
        grid.info.origin.position.x, grid.info.origin.position.y = south_west.real, south_west.imag
        grid.data.frombytes(_OCCUPANCY[grey[::-1]].tobytes())  # a map's first row is its south
        return grid
