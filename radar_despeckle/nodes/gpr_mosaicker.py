"""GPR scans and GNSS fixes to a mosaic on disk, and its slice and cracks around the vehicle."""

import ctypes
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, NavSatFix
from std_msgs.msg import String
from std_srvs.srv import Trigger

from radar_despeckle import topics
from radar_despeckle.errors import RadarError, one_line
from radar_despeckle.formats.bags.message_fields import decode_fix, decode_image, header_stamp
from radar_despeckle.gpr.extra import require_gpr_extra
from radar_despeckle.nodes._base.diagnostics import Health
from radar_despeckle.nodes._base.parameters import SettingsNode
from radar_despeckle.nodes._base.qos import MatchingSubscription
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.nodes._gpr.mosaic_views import MosaicViews
from radar_despeckle.nodes._gpr.mosaic_worker import MosaicWorker
from radar_despeckle.nodes._gpr.settings import MosaickerNodeSettings

MAX_BACKLOG_BYTES = 400 * 2**20
_LIVE_PARAMETERS = {"view_depth", "view_size", "save_period", "stale_after"}
_NO_GEOMETRY = f"set channels and sample_interval, as nothing came on {topics.GPR_GEOMETRY}"
_DDS_DEPTH = 2000  # three seconds of single scans at 60 km/h
_M_ARENA_MAX = -8  # from malloc.h


class GprMosaickerNode(SettingsNode[MosaickerNodeSettings]):
    """The executor only receives. One worker takes the messages in order, and saves as it goes."""

    def __init__(self, node_name: str = "gpr_mosaicker", **kwargs: Any) -> None:
        fixed = set(MosaickerNodeSettings.parameters()) - _LIVE_PARAMETERS
        super().__init__(node_name, MosaickerNodeSettings, fixed, **kwargs)
        require_gpr_extra()
        from radar_despeckle.pipelines.live_mosaic import LiveMosaic

        self._open = LiveMosaic  # imported now, which takes too long once scans are coming
        settings = self.settings
        self._bytes_queued = self._bytes_done = 0  # each is written by one thread only
        self._arrivals = dict.fromkeys(("scans", "fixes"), time.monotonic())
        self._progress: dict[str, Any] = {}
        self._views = MosaicViews(self, settings.map_frame)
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
        self._worker = MosaicWorker(
            self._save,
            lambda: self.settings.save_period,
            self._write_tiles,
            lambda error: self.health.error(one_line(error)),
        )
        self.cleanup.callback(self._stop)
        self._geometry: str | None = None
        self._newest_arrival = time.monotonic()  # of the scans that the worker has taken
        if settings.live.channels or settings.live.sample_interval:
            self._start(settings)
        else:
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self.create_subscription(String, topics.GPR_GEOMETRY, self._receive_geometry, latched)
        self.create_service(Trigger, "~/save", self._on_save)
        self.get_logger().info(f"ready for scans on {self._inputs['scans'].topic}")

    def apply(self, settings: MosaickerNodeSettings) -> None:
        self._views.slice_changed = True

    def _stop(self) -> None:
        """Raises if the mosaic on disk is not whole, so that the process ends with a failure."""
        if self._worker.is_alive():
            self._worker.finish()
            self._close()
        elif (messages := self.health.counts["messages"]) and self._geometry is None:
            raise RadarError(f"{messages:,} messages were not mapped: {_NO_GEOMETRY}")

    def _start(self, settings: MosaickerNodeSettings) -> None:
        self._live = self._open(Path(settings.output).expanduser(), settings.live)
        self._folder = self._live.mosaic.folder.absolute()
        verb = "continuing" if self._live.mosaic.begun else "beginning"
        self.get_logger().info(f"{verb} {self._folder}")
        self._worker.start()

    def _receive_geometry(self, message: String) -> None:
        """Raising ends the node, which is better than mapping with the wrong geometry."""
        if self._geometry is None:
            self._geometry = message.data
            self._start(self.settings.with_geometry(message.data))
        elif message.data != self._geometry:
            raise RadarError(f"{topics.GPR_GEOMETRY} now describes another radar")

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
        self._worker.jobs.put(partial(self._add_scans, data, self._arrivals["scans"]))

    def _receive_fix(self, data: bytes) -> None:
        self._arrivals["fixes"] = time.monotonic()
        self.health.count("fixes")
        if self._worker.is_alive() or self._worker.jobs.qsize() < 10_000:
            self._worker.jobs.put(partial(self._add_fix, data))

    def _on_save(self, *_: object) -> Trigger.Response:
        if not self._worker.is_alive():
            return Trigger.Response(success=False, message=_NO_GEOMETRY)
        try:
            sentences = self._worker.call(self._live.write)
        except Exception as error:
            return Trigger.Response(success=False, message=one_line(error))
        self._views.slice_changed = self._views.cracks_changed = True
        return Trigger.Response(success=True, message=" ".join(sentences))

    def _write_tiles(self) -> Iterator[int]:
        for count in self._live.write_tiles():
            self._views.cracks_changed = True
            yield count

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
        self._views.header.stamp = message.header.stamp

    def _add_fix(self, data: bytes) -> None:
        fix = deserialize_message(data, NavSatFix)
        self._live.add_fix(header_stamp(fix.header) / 1e9, *decode_fix(fix))

    def _save(self) -> None:
        live = self._live
        try:
            if live.save():
                self._views.slice_changed = True
                self.health.time(self._newest_arrival)
        finally:
            self._note_progress()
        if live.mosaic.begun:
            self._views.publish(live.site, self.settings.view_depth, self.settings.view_size)

    def _note_progress(self) -> None:
        live, before = self._live, self._progress
        if (folder := live.mosaic.folder.absolute()) != self._folder:
            self.get_logger().info(f"these scans are from another site, and go to {folder}")
            self._folder, before = folder, {}
        report = live.report()
        now: dict[str, Any] = {
            "output": folder,
            "scans_placed": report.scans_placed,
            "scans_unplaced": report.scans_unplaced,
            "scans_lost": report.scans_lost,
            "scans_waiting": live.waiting,
            "gaps": report.gaps,
            "fixes_rejected": report.rejected_fixes.total(),
            "backlog_mb": round((self._bytes_queued - self._bytes_done) / 2**20),
            "unsaved_mb": round(sum(swath.values.nbytes for swath in live.site.unsaved) / 2**20),
        }
        if live.mosaic.begun:
            layout = live.mosaic.layout
            now |= {"crs": layout.crs, "origin": layout.origin}
            now |= {"permittivity": layout.ground.permittivity}
            if "crs" not in before:
                self.get_logger().info(" ".join(live.mosaic.describe()))
        if report.scans_unplaced > before.get("scans_unplaced", 0):
            self.health.warn("scans with no trustworthy position are being left out")
        if live.site.store_failed:
            self.health.error("the mosaic is not being saved: it is kept in memory for now")
        if report.scans_lost > before.get("scans_lost", 0):
            self.health.error("no more can be kept in memory: new scans are being lost")
        if report.gaps > before.get("gaps", 0):
            self.health.warn("scans went missing before they reached this node")
        if live.lag > 15:
            self.health.warn("scans are waiting for fixes with matching stamps")
        self._progress = now

    def _close(self) -> None:
        try:
            with closing(self._live) as live:
                live.end_lane()
                sentences = live.write()
        except (RadarError, OSError) as error:
            raise RadarError(f"the mosaic is not complete: {one_line(error)}") from None
        self.get_logger().info(" ".join(sentences))
        lost = self.health.counts["messages_failed"] + self.health.counts["messages_dropped"]
        if lost:
            self.get_logger().warning(f"{lost:,} messages of scans were unusable or dropped")

    def _silence(self) -> str:
        limit = time.monotonic() - self.settings.stale_after
        quiet = [name for name, arrival in self._arrivals.items() if arrival < limit]
        return "; ".join(f"no {name} on {self._inputs[name].topic}" for name in quiet)


def main() -> None:
    if sys.platform == "linux":
        # glibc gives each thread a heap that keeps what was freed in it: 130 MB more in all.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    run(GprMosaickerNode)


if __name__ == "__main__":
    main()
