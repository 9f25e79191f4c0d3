"""An unbroken run of matched scans: its map, its motion, and which matches it believes."""

import math

import numpy as np

from radar_despeckle.navtech.odometry.clock import Tick
from radar_despeckle.navtech.odometry.local_map import LocalMap
from radar_despeckle.navtech.odometry.peaks import Peaks
from radar_despeckle.navtech.odometry.registration import Match, Window, refine, search
from radar_despeckle.navtech.odometry.state import State

_NEAR, _WIDE = Window(1.0, math.radians(3.5)), Window(12.0, math.radians(25))
_KEYFRAME_SPACING = 3.0  # metres
_LEAST_EVIDENCE = 4.5  # standard errors above chance
_WORSE = 0.7  # of the usual share of matched peaks. Below it, the match may be a false one.
_ABRUPT = 30.0  # squared sigmas from the prediction
_LATE = 2.0  # squared sigmas by which the motion must contradict a stamp
_VEHICLE, _VEHICLES = 5.0, 10.0  # metres: the most spread that one bus has, and one each side


class Track:
    """Starts from one scan, with `state` as the pose at its stamp and a guess at the twist."""

    def __init__(self, peaks: Peaks, tick: Tick, state: State) -> None:
        self.tick = tick  # of the last scan that matched
        self._first: tuple[Peaks, State] | None = peaks, state  # until a second scan matches
        self._usual_share = 0.0
        self._start(peaks, state)

    def follow(self, peaks: Peaks, tick: Tick) -> State | None:
        """The state in this scan, which joins the track; None if it does not fit."""
        match = self._match(peaks, tick)
        if match is None:
            return None
        if self._first:
            match = self._settled(match, peaks, tick, *self._first)
        self.tick, self._state, self._first = tick, match.state, None
        usual = self._usual_share or match.share
        moved = math.dist(match.state.pose[:2], self._keyframe[:2])
        if moved > _KEYFRAME_SPACING or match.share < _WORSE * usual:
            self._add_keyframe(peaks)
        self._usual_share = usual + 0.25 * (match.share - usual)
        return match.state

    def restarted(self, peaks: Peaks, tick: Tick) -> "Track":
        """A new track from a scan that does not fit this one, where dead reckoning puts it."""
        seconds = tick.intervals_since(self.tick)[-1] - tick.to_middle
        return Track(peaks, tick, self._state.predicted(seconds).anchored())

    def _match(self, peaks: Peaks, tick: Tick) -> Match | None:
        """Near the prediction and, unless that fits as well as usual, far and wide."""
        intervals = tick.intervals_since(self.tick)
        priors = [self._state.predicted(seconds, tick.yaw_jitter) for seconds in intervals]
        near = self._best(peaks, priors, _NEAR)
        believed = _believable(near, priors)
        if believed and not self._first and near.share > _WORSE * self._usual_share:
            return near
        unsure = self._state.with_unknown_twist()
        ends = sorted({intervals[0], intervals[-1]})
        wide = self._best(peaks, [unsure.predicted(end, tick.yaw_jitter) for end in ends], _WIDE)
        if _believable(wide, priors) and not (believed and wide.share < 1.1 * near.share):
            return wide
        return near if believed else None

    def _best(self, peaks: Peaks, priors: list[State], window: Window) -> Match:
        """`priors` are for more and more turns since the last scan, up to what the stamps say."""
        guesses = [search(peaks, self._map, prior, window) for prior in priors]
        guess = max(guesses, key=lambda guess: guess.score)
        match = refine(peaks, self._map, guess.prior, guess.mean)
        if len(priors) > 1:
            surprises = [prior.surprise(match.state.pose) for prior in priors]
            surprises[-1] -= _LATE
            prior = priors[np.argmin(surprises)]
            if prior is not guess.prior:
                match = refine(peaks, self._map, prior, prior.given(match.state.pose))
        return match

    def _settled(self, match: Match, peaks: Peaks, tick: Tick, first: Peaks, at: State) -> Match:
        """The second scan gives the twist that the first should have been deskewed with."""
        seconds = tick.intervals_since(self.tick)[-1]
        for _ in range(3):
            self._start(first, State(np.array([*at.pose, *match.state.twist]), at.covariance))
            prior = self._state.with_unknown_twist().predicted(seconds, tick.yaw_jitter)
            match = refine(peaks, self._map, prior, prior.mean)
        return match

    def _start(self, peaks: Peaks, at_stamp: State) -> None:
        self._map, self._state = LocalMap(), at_stamp.predicted(self.tick.to_middle).anchored()
        self._add_keyframe(peaks)

    def _add_keyframe(self, peaks: Peaks) -> None:
        self._map.add(self._state.place(peaks))
        self._keyframe, self._state = self._state.pose, self._state.anchored()


def _believable(match: Match, priors: list[State]) -> bool:
    """Whether the match is neither chance, nor with traffic that hides the world."""
    abrupt = all(prior.surprise(match.state.pose) > _ABRUPT for prior in priors)
    return match.evidence > _LEAST_EVIDENCE and match.spread > (_VEHICLES if abrupt else _VEHICLE)
