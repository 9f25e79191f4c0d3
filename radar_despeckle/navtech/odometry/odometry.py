"""Radar odometry: each scan's peaks are matched to those of the last few keyframes."""

from radar_despeckle.errors import RadarError
from radar_despeckle.navtech.odometry.clock import Tick
from radar_despeckle.navtech.odometry.estimate import Estimate, Pose
from radar_despeckle.navtech.odometry.peaks import find_peaks
from radar_despeckle.navtech.odometry.state import State
from radar_despeckle.navtech.odometry.track import Track
from radar_despeckle.navtech.scan import Scan

FIRST_SCAN = "no earlier scan to match"
_FEWEST_PEAKS = 20


class Odometry:
    """Follows one radar through its raw scans, in order. The first scan's pose is `start`."""

    def __init__(self, start: Pose = Pose()) -> None:  # noqa: B008
        self._pose = start
        self._tick: Tick | None = None
        self._track: Track | None = None
        self._restart: Track | None = None  # from the last scan that could not be matched

    def update(self, scan: Scan) -> Estimate:
        if not scan.polar:
            raise RadarError("odometry needs a radar's polar scans, and sensor is image")
        scan.require_geometry()
        peaks = None if scan.uniform else find_peaks(scan)

        # Forget what is too old to match, or from another time.
        last, tick = self._tick, Tick.of(scan, self._tick)
        self._tick = tick
        jumped = last is not None and not tick.follows(last)
        self._track, self._restart = (
            track if track and not jumped and tick.follows(track.tick) else None
            for track in (self._track, self._restart)
        )
        if peaks is None or len(peaks.points) < _FEWEST_PEAKS:
            return Estimate.lost(
                self._pose, ", ".join(scan.faults()) or "too few echoes above the noise"
            )

        # Carry on along the track or, failing that, from the last scan that did not fit it.
        tracks = [track for track in (self._track, self._restart) if track]
        for track in tracks:
            if state := track.follow(peaks, tick):
                self._track, self._restart = track, None
                return self._tracking(state, tick)

        if self._track:
            self._restart = self._track.restarted(peaks, tick)
        else:
            self._restart = Track(peaks, tick, State.at(self._pose))
        if tracks:
            return Estimate.lost(self._pose, "the scan does not match those before it")
        return Estimate.lost(self._pose, "the stamps jumped" if jumped else FIRST_SCAN)

    def _tracking(self, state: State, tick: Tick) -> Estimate:
        at_stamp = state.predicted(-tick.to_middle)
        self._pose, pose_covariance = at_stamp.pose, at_stamp.covariance[:3, :3]
        twist_covariance = state.covariance[3:, 3:].copy()
        return Estimate(self._pose, state.twist, pose_covariance, twist_covariance, True, "")
