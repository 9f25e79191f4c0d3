"""An unbroken run of matched scans: its map, its motion, and which matches it believes."""

import math

import numpy as np

from radar_despeckle.navtech.odometry.clock import Tick
from radar_despeckle.navtech.odometry.estimate import Pose
from radar_despeckle.navtech.odometry.local_map import CELL, LocalMap
from radar_despeckle.navtech.odometry.peaks import Peaks
from radar_despeckle.navtech.odometry.registration import Match, register
from radar_despeckle.navtech.odometry.search import NEAR, WIDE, Window, search
from radar_despeckle.navtech.odometry.state import State

_KEYFRAME_SPACING = 1.5  # metres
_BETTER = 1.07  # the ratio of two matches' shares that tells them apart
_WORSE = 0.7  # of the usual share of matched peaks. Below it, the match may be a false one.
_EVIDENCE, _PROOF = 4.5, 6.0  # standard errors above chance: for a match foreseen, and any other
_ABRUPT = 30.0  # squared sigmas from the prediction
_LATE = 2.0  # squared sigmas by which the motion must contradict a stamp
_VEHICLE, _VEHICLES = 10.0, 20.0  # metres: the most spread that one bus has, and one each side


class Track:
    """Starts from one scan, with `state` as the pose at its stamp and a guess at the twist."""

    def __init__(self, peaks: Peaks, tick: Tick, state: State) -> None:
        self.tick = tick  # of the last scan that matched
        self._first: tuple[Peaks, State] | None = peaks, state  # until a second scan matches
        self._newest: tuple[Peaks, State] | None = None  # a keyframe, and the state before it
        self._usual_share = 0.0
        self._state, self._map = self._origin(peaks, state)
        self._keyframe = self._state.pose

    def follow(self, peaks: Peaks, tick: Tick) -> State | None:
        """The state in this scan, which joins the track; None if it does not fit."""
        match = self._match(peaks, tick)
        if match is None:
            return None
        if self._first:
            first, at_stamp = self._first
            self._state, self._map = self._origin(first, at_stamp.with_twist(match.state.twist))
        elif self._newest:
            self._deskew_again(*self._newest, match.state)
        before, self._state = self._state, match.state
        self.tick, self._first, self._newest = tick, None, None

        usual = self._usual_share or match.share
        moved = math.dist(match.state.pose[:2], self._keyframe[:2])
        if moved > _KEYFRAME_SPACING or match.share < _WORSE * usual:
            self._map.add(self._state.place(peaks))
            self._keyframe, self._newest = self._state.pose, (peaks, before)
            if not match.blind:  # else the uncertainty along the corridor goes on growing
                self._state = self._state.anchored()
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
        near = None
        if self._state.knows_twist or not self._first:
            near = self._found(peaks, tick, priors, priors, NEAR)
            if near and not self._first and near.share > _WORSE * self._usual_share:
                return near
        unsure = self._state.with_unknown_twist()
        ends = [unsure.predicted(s, tick.yaw_jitter) for s in sorted({intervals[0], intervals[-1]})]
        wide = self._found(peaks, tick, ends, priors, WIDE)
        return wide if wide and not (near and wide.share < _BETTER * near.share) else near

    def _found(
        self, peaks: Peaks, tick: Tick, priors: list[State], expected: list[State], window: Window
    ) -> Match | None:
        """The one good match in the window, if there is just one.

        `priors` are for more and more turns since the last scan, up to what the stamps say.
        `expected` are the same for a radar that keeps its twist.
        """
        guesses = search(peaks, self._map, priors, window)
        matches = [self._register(peaks, tick, guess.prior, guess.pose) for guess in guesses]
        matches = [match for match in matches if _believable(match, expected)]
        if not matches:
            return None
        best = max(matches, key=lambda match: match.share)
        if not best.blind and any(_rivals(best, other) for other in matches):
            return None
        if len(priors) == 1:
            return best
        surprises = [prior.surprise(best.state.pose) for prior in priors]
        surprises[-1] -= _LATE
        prior = priors[-1 if best.blind else np.argmin(surprises)]
        if math.isclose(prior.time, best.state.time):
            return best
        return self._register(peaks, tick, prior, best.state.pose)

    def _register(self, peaks: Peaks, tick: Tick, prior: State, start: Pose) -> Match:
        if not self._first:
            return register(peaks, self._map, prior, start)
        # Only the second scan tells what twist to deskew the first with, so go back and forth.
        first, at_stamp = self._first
        origin, seconds = self._state, prior.time - self._state.time
        coasted = origin.predicted(seconds).pose
        for _ in range(3):
            twist = origin.pose.twist_to(start, seconds)
            origin, local_map = self._origin(first, at_stamp.with_twist(twist))
            prior = origin.predicted(seconds, tick.yaw_jitter)
            match = register(peaks, local_map, prior, prior.pose)
            start = match.state.pose
            if match.blind:  # where the search put it along that line was chance
                offset = complex(start.x - coasted.x, start.y - coasted.y)
                place = complex(*start[:2]) - match.blind * (offset / match.blind).real
                start = Pose(place.real, place.imag, start.yaw)
        return match

    def _deskew_again(self, peaks: Peaks, before: State, after: State) -> None:
        """By the poses on either side. Else a skewed map would hand its twist on for ever."""
        twist = before.pose.twist_to(after.pose, after.time - before.time)
        self._map.adjust_newest(self._state.with_twist(twist).place(peaks))

    def _origin(self, peaks: Peaks, at_stamp: State) -> tuple[State, LocalMap]:
        """The state in the middle of the track's first scan, and a map of that scan alone."""
        state, local_map = at_stamp.predicted(self.tick.to_middle).anchored(), LocalMap()
        local_map.add(state.place(peaks))
        return state, local_map


def _believable(match: Match, expected: list[State]) -> bool:
    """Whether the match is neither chance, nor with traffic that hides the world."""
    abrupt = all(prior.surprise(match.state.pose) > _ABRUPT for prior in expected)
    traffic = _VEHICLES if abrupt or match.blind else _VEHICLE
    foreseen = expected[0].knows_twist and not abrupt and not match.blind
    return match.evidence > (_EVIDENCE if foreseen else _PROOF) and match.spread > traffic


def _rivals(best: Match, other: Match) -> bool:
    """Whether the scan fits as well somewhere else, as it does beside a row of posts."""
    elsewhere = math.dist(best.state.pose[:2], other.state.pose[:2]) > 2 * CELL
    return elsewhere and best.share < _BETTER * other.share
