"""GPR scans and GNSS fixes to a mosaic on disk, and its slice and cracks around the vehicle."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, NavSatFix
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from radar_despeckle import topics
from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.formats.message_fields import decode_image, header_stamp
from radar_despeckle.gpr.extra import require_gpr_extra
from radar_despeckle.gpr.settings import MosaickerNodeSettings
from radar_despeckle.nodes.crack_markers import crack_markers
from radar_despeckle.nodes.diagnostics import Health
from radar_despeckle.nodes.messages import image_message
from radar_despeckle.nodes.parameters import SettingsNode
from radar_despeckle.nodes.qos import MatchingSubscription, reliable_publisher
from radar_despeckle.nodes.runner import run

MAX_BACKLOG_BYTES = 400 * 2**20
_LIVE_PARAMETERS = {"view_depth", "view_size", "save_period", "stale_after"}
_NO_GEOMETRY = f"set channels and sample_interval, as nothing came on {topics.GPR_GEOMETRY}"
_DDS_DEPTH = 2000  # three seconds of single scans at 60 km/h
_ERROR_OF_STATUS = {0: 3.0, 1: 1.0, 2: 0.02}  # metres: no augmentation, satellite, ground
# 0 is no data, which a map shows as unknown.
_OCCUPANCY = np.concatenate([[-1], np.linspace(0, 100, 255).round()]).astype(np.int8)


class GprMosaickerNode(SettingsNode[MosaickerNodeSettings]):
    """The executor only receives. One worker takes the messages in order, and saves as it goes."""

    def __init__(self, node_name: str = "gpr_mosaicker", **kwargs: Any) -> None:
        fixed = set(MosaickerNodeSettings.model_fields) - _LIVE_PARAMETERS
        super().__init__(node_name, MosaickerNodeSettings, fixed, **kwargs)
        require_gpr_extra()
        from radar_despeckle.pipelines.live_mosaic import LiveMosaic

        self._open = LiveMosaic  # imported now, which takes too long once scans are coming
        settings = self.settings
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._bytes_queued = self._bytes_done = 0  # each is written by one thread only
        self._arrivals = dict.fromkeys(("scans", "fixes"), time.monotonic())
        self._header, self._progress = Header(frame_id=settings.map_frame), dict[str, Any]()
        self._view_due = self._cracks_due = self._announced = False
        self._crack_listeners = 0
        self._image = reliable_publisher(self, Image, topics.GPR_MOSAIC, depth=2)
        self._map = reliable_publisher(self, OccupancyGrid, topics.GPR_MAP, depth=2)
        self._markers = reliable_publisher(self, MarkerArray, topics.GPR_CRACKS, depth=2)
        self._inputs = {
            "scans": MatchingSubscription(
                self, Image, settings.gpr_topic, self._receive_scans, _DDS_DEPTH
            ),
            "fixes": MatchingSubscription(
                self, NavSatFix, settings.fix_topic, self._receive_fix, _DDS_DEPTH
            ),
        }
        counters = "messages", "messages_failed", "messages_dropped", "fixes"
        self.health = Health(self, counters, self._silence, lambda: self._progress)
        self._worker = threading.Thread(target=self._work, daemon=True)
        self.cleanup.callback(self._stop)
        self._geometry: str | None = None
        self._tiles: Iterator[object] | None = None  # the pass over the stale tiles under way
        self._newest_arrival = time.monotonic()  # of the scans that the worker has taken
        if settings.channels or settings.sample_interval:
            self._start(settings)
        else:
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self.create_subscription(String, topics.GPR_GEOMETRY, self._receive_geometry, latched)
        self.create_service(Trigger, "~/save", self._on_save)
        self.get_logger().info(f"ready for scans on {self._inputs['scans'].topic}")

    def apply(self, settings: MosaickerNodeSettings) -> None:
        self._view_due = True

    def _stop(self) -> None:
        if self._worker.is_alive():
            self._jobs.put(None)
            self._worker.join()
        elif messages := self.health.counts["messages"]:
            self.get_logger().error(f"{messages:,} messages were not mapped: {_NO_GEOMETRY}")

    def _start(self, settings: MosaickerNodeSettings) -> None:
        self._live = self._open(Path(settings.output).expanduser(), settings)
        verb = "continuing" if self._live.mosaic.begun else "beginning"
        self.get_logger().info(f"{verb} {self._live.mosaic.folder.absolute()}")
        self._worker.start()

    def _receive_geometry(self, message: String) -> None:
        """Raising ends the node, which is better than mapping with the wrong geometry."""
        if self._geometry is None:
            self._start(self.settings.with_geometry(message.data))
        elif message.data != self._geometry:
            raise RadarError(f"{topics.GPR_GEOMETRY} now describes another radar")
        self._geometry = message.data

    def _receive_scans(self, data: bytes) -> None:
        self._arrivals["scans"] = time.monotonic()
        self.health.count("messages")
        if not self._worker.is_alive() and self.health.counts["messages"] > 20:
            self.health.error(_NO_GEOMETRY)
        if self._bytes_queued - self._bytes_done + len(data) > MAX_BACKLOG_BYTES:
            self.health.count("messages_dropped")
            self.health.error("scans come faster than they are mapped: some are being lost")
            return
        self._bytes_queued += len(data)
        self._jobs.put(partial(self._add_scans, data, self._arrivals["scans"]))

    def _receive_fix(self, data: bytes) -> None:
        self._arrivals["fixes"] = time.monotonic()
        self.health.count("fixes")
        if self._worker.is_alive() or self._jobs.qsize() < 10_000:
            self._jobs.put(partial(self._add_fix, data))

    def _on_save(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if not self._worker.is_alive():
            return Trigger.Response(success=False, message=_NO_GEOMETRY)
        outcome: Future[list[str]] = Future()

        def save() -> None:
            try:
                self._view_due = self._cracks_due = True
                outcome.set_result(self._live.write())
            except Exception as error:
                outcome.set_exception(error)

        self._jobs.put(save)
        error = outcome.exception()
        response.success = error is None
        response.message = one_line(error) if error else " ".join(outcome.result())
        return response

    def _work(self) -> None:
        """Saving comes first and messages next. Tiles can be redrawn, so they get the time left."""
        due = -math.inf
        while True:
            if (began := time.monotonic()) >= due:
                self._attempt(self._save)
                self._tiles = self._tiles or self._live.write_tiles()
                # However slow saving is, it leaves half the time for the scans.
                took = time.monotonic() - began
                due = began + max(self.settings.save_period, 2 * took)
            try:
                job = self._jobs.get(timeout=0 if self._tiles else max(due - time.monotonic(), 0))
            except queue.Empty:
                job = self._write_tile
            if job is None:
                break
            self._attempt(job)
        self._attempt(self._close)

    def _write_tile(self) -> None:
        tiles, self._tiles = self._tiles, None
        if tiles and next(tiles, None):
            self._tiles, self._cracks_due = tiles, True

    def _attempt(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:  # such as a full disk: the next attempt may well work
            self.health.error(one_line(error))

    def _add_scans(self, data: bytes, arrival: float) -> None:
        self._newest_arrival = arrival
        self._bytes_done += len(data)
        try:
            message = deserialize_message(data, Image)
            if message.encoding not in ("16SC1", "32FC1"):
                raise RadarError(f"scans must be 16SC1 or 32FC1, not {message.encoding!r}")
            self._live.add_scans(header_stamp(message.header) / 1e9, decode_image(message))
        except Exception:
            self.health.count("messages_failed")
            raise
        self._header.stamp = message.header.stamp

    def _add_fix(self, data: bytes) -> None:
        fix = deserialize_message(data, NavSatFix)
        variance = max(fix.position_covariance[0], fix.position_covariance[4])
        accuracy = _ERROR_OF_STATUS.get(fix.status.status, math.nan)
        if fix.position_covariance_type != NavSatFix.COVARIANCE_TYPE_UNKNOWN and variance > 0:
            accuracy = math.sqrt(variance)
        # Jazzy's default status, -2, only says that the driver did not set it.
        latitude = math.nan if fix.status.status == -1 else fix.latitude
        self._live.add_fix(header_stamp(fix.header) / 1e9, latitude, fix.longitude, accuracy)

    def _save(self) -> None:
        live = self._live
        try:
            if live.save():
                self._view_due = True
                self.health.time(self._newest_arrival)
        finally:
            self._note_progress()
        if self._view_due and live.mosaic.begun:
            self._publish_view()
        if live.mosaic.begun:
            self._publish_cracks()

    def _note_progress(self) -> None:
        live, before = self._live, self._progress
        report = live.report()
        now: dict[str, Any] = {
            "scans_placed": report.scans_placed,
            "scans_unplaced": report.scans_unplaced,
            "scans_waiting": live.waiting,
            "gaps": report.gaps,
            "fixes_rejected": report.rejected_fixes.total(),
            "backlog_mb": round((self._bytes_queued - self._bytes_done) / 2**20),
        }
        if live.mosaic.begun:
            layout = live.mosaic.layout
            now |= {"crs": layout.crs, "origin": layout.origin}
            now |= {"permittivity": layout.ground.permittivity}
            if not self._announced:
                self.get_logger().info(" ".join(live.mosaic.describe()))
                self._announced = True
        if report.scans_unplaced > before.get("scans_unplaced", 0):
            self.health.warn("scans with no trustworthy position are being left out")
        if report.gaps > before.get("gaps", 0):
            self.health.warn("scans went missing before they reached this node")
        if live.lag > 15:
            self.health.warn("scans are waiting for fixes with matching stamps")
        self._progress = now

    def _publish_view(self) -> None:
        if not (self._image.get_subscription_count() or self._map.get_subscription_count()):
            return
        self._view_due = False
        window, grey = self._live.view(self.settings.view_depth, self.settings.view_size)
        if self._image.get_subscription_count():
            self._image.publish(image_message(grey, self._header))
        if self._map.get_subscription_count():
            grid, origin = OccupancyGrid(header=self._header), self._live.mosaic.layout.origin
            grid.info.map_load_time, grid.info.resolution = self._header.stamp, window.cell
            grid.info.height, grid.info.width = grey.shape
            grid.info.origin.position.x = window.bounds.west - origin[0]
            grid.info.origin.position.y = window.bounds.south - origin[1]
            grid.data.frombytes(_OCCUPANCY[grey[::-1]].tobytes())  # a map's first row is its south
            self._map.publish(grid)

    def _publish_cracks(self) -> None:
        """When tiles have changed, and for a newcomer, who may have come to a parked vehicle."""
        before, self._crack_listeners = (
            self._crack_listeners,
            self._markers.get_subscription_count(),
        )
        if self._crack_listeners > before or self._crack_listeners and self._cracks_due:
            self._cracks_due = False
            origin = complex(*self._live.mosaic.layout.origin)
            self._markers.publish(crack_markers(self._live.cracks_nearby(), origin, self._header))

    def _close(self) -> None:
        with self._live.mosaic:
            self._live.end_lane()
            self.get_logger().info(" ".join(self._live.write()))
        lost = self.health.counts["messages_failed"] + self.health.counts["messages_dropped"]
        if lost:
            self.get_logger().warning(f"{lost:,} messages of scans were unusable or dropped")

    def _silence(self) -> str:
        limit = time.monotonic() - self.settings.stale_after
        quiet = [name for name, arrival in self._arrivals.items() if arrival < limit]
        return "; ".join(f"no {name} on {self._inputs[name].topic}" for name in quiet)


def main() -> None:
    run(GprMosaickerNode)


if __name__ == "__main__":
    main()
