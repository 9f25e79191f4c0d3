"""Lays images of an earlier scan on the cells of this one."""

import cv2
import numpy as np

from radar_despeckle.navtech.geometry.motion import locate, measured_at
from radar_despeckle.navtech.odometry.estimate import Estimate, Pose
from radar_despeckle.navtech.pieces import pieces
from radar_despeckle.navtech.scan import Scan

_STRIDE = 16  # bins between the points at which the motion is solved
_MOST_SLIP = 4  # spokes by which `align` corrects the yaw
_OVERLAP = _MOST_SLIP + 3  # spokes repeated at each end of the turn, for interpolation
_LEAST_CORRELATION = 0.4  # good poses give 0.5 or more in town, and a metre's error about 0.2
_OUT_OF_RANGE = 1e5  # metres
_HALO = 40  # bins in which the vehicle's own echoes would drown the world's


class Warp:
    """Allows for the radar's motion between the two turns, and during each."""

    def __init__(self, earlier: Scan, then: Estimate, scan: Scan, now: Estimate) -> None:
        bins, spokes = scan.counts.shape
        knots = (np.arange(-1, bins // _STRIDE + 2, dtype=np.float32) + 0.5) * _STRIDE - 0.5
        ranges = scan.first_range + knots[:, None] * scan.bin_size
        x, y = locate(scan, ranges, scan.bearings.astype(np.float32), now.twist)
        x, y = _seen_from(then.pose, now.pose, x, y)
        ranges, bearings, unswept = measured_at(earlier, x, y, then.twist)
        ranges[unswept > 1 / spokes] = _OUT_OF_RANGE

        # Range and bearing wrap, and bend sharply near the earlier radar. Their Cartesian form is
        # nearly straight along a spoke, so that is what is interpolated.
        step = 2 * np.pi / len(earlier.bearings)
        angles = (_spoke_numbers(earlier, bearings) + 0.5) * step
        self._knots = cv2.polarToCart(ranges / earlier.bin_size, angles.astype(np.float32))
        self._shape, self._first_row = (bins, spokes), earlier.first_range / earlier.bin_size
        self._step, self._slip = step, 0.0
        self._latest: tuple[slice, np.ndarray, np.ndarray] | None = None

    def __call__(self, image: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """NaN where the earlier scan did not reach."""
        wrapped = cv2.copyMakeBorder(image, 0, 0, _OVERLAP, _OVERLAP, cv2.BORDER_WRAP)
        moved = np.empty(self._shape, np.float32)
        for ring in pieces(*self._shape, _STRIDE):
            columns, rows = self._tables(ring)
            cv2.remap(wrapped, columns, rows, interpolation, moved[ring], borderValue=np.nan)
        return moved

    def align(self, before: np.ndarray, now: np.ndarray) -> bool:
        """Corrects the yaw to lay `before` on `now`, and says whether the two then match.

        A scan's bearings jitter by about a spoke, which no wheel odometry knows of.
        """
        moved = self(before)
        np.copyto(moved, cv2.blur(now, (9, 15)), where=np.isnan(moved))
        moved = _outlines(moved)
        now, spokes = _outlines(now), now.shape[1]
        wrapped = cv2.copyMakeBorder(moved, 0, 0, _MOST_SLIP, _MOST_SLIP, cv2.BORDER_WRAP)
        slips = range(-_MOST_SLIP, _MOST_SLIP + 1)
        turned = (wrapped[:, start : start + spokes] for start in range(len(slips)))
        scores = [np.einsum("ij,ij->i", each, now).sum(dtype=float) for each in turned]
        best = int(np.argmax(scores))
        if best in (0, len(slips) - 1):
            return False
        left, peak, right = scores[best - 1 : best + 2]
        slip = float(slips[best] + (right - left) / (2 * (2 * peak - left - right)))
        self._slip += slip
        if self._latest:
            self._latest[1][:] += slip
        return peak > _LEAST_CORRELATION * cv2.norm(moved) * cv2.norm(now)

    def _tables(self, ring: slice) -> tuple[np.ndarray, np.ndarray]:
        """The earlier scan's column and row for each cell of these bins."""
        if self._latest is None or self._latest[0] != ring:
            knots = slice(ring.start // _STRIDE, ring.stop // _STRIDE + 3)
            inner = slice(_STRIDE, _STRIDE + ring.stop - ring.start)
            along, across = (
                cv2.resize(side[knots], None, fx=1, fy=_STRIDE)[inner] for side in self._knots
            )
            rows, columns = cv2.cartToPolar(along, across)
            rows -= self._first_row
            columns *= 1 / self._step
            columns += _OVERLAP - 0.5 + self._slip
            self._latest = ring, columns, rows
        return self._latest[1:]


def _outlines(image: np.ndarray) -> np.ndarray:
    """What varies along a spoke, so not streaks, at half the range resolution."""
    far = image[min(_HALO, len(image) // 4) :]
    half = cv2.resize(far, (far.shape[1], max(len(far) // 2, 1)))
    return half - cv2.blur(half, (1, 9))


def _seen_from(
    then: Pose, now: Pose, x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Points in the frame of the pose `now`, in that of the pose `then`."""
    shift = complex(now.x - then.x, now.y - then.y)
    points = ((x + 1j * y) * np.exp(1j * now.yaw) + shift) * np.exp(-1j * then.yaw)
    return points.real.astype(np.float32), points.imag.astype(np.float32)


def _spoke_numbers(scan: Scan, bearings: np.ndarray) -> np.ndarray:
    """The fractional column of `scan` that looks along each bearing."""
    count, first = len(scan.bearings), float(scan.bearings[0])
    if scan.evenly_spaced:
        return bearings * count - 0.5
    turn = np.flatnonzero(scan.bearings < first + 1)
    known = np.append(scan.bearings[turn], first + 1)
    return np.interp((bearings - first) % 1 + first, known, np.append(turn, count))
