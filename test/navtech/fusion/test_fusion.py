"""Fusion on simulated scenes, whose truth is known, and on real drives."""

import json
import pickle
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from radar_despeckle import Despeckler, Detector, RadarError
from radar_despeckle.formats.navtech.sources import open_recording
from radar_despeckle.navtech.fusion.fusion import Fusion
from radar_despeckle.navtech.fusion.own_echoes import OwnEchoes, suspected_share
from radar_despeckle.navtech.fusion.warp import Warp
from radar_despeckle.navtech.geometry.motion import Twist, locate
from radar_despeckle.navtech.odometry.estimate import Estimate, Pose
from radar_despeckle.navtech.odometry.odometry import Odometry
from radar_despeckle.navtech.simulator.receiver import (
    BIN_SIZE,
    BINS,
    GLINT_OVERSAMPLING,
    SPOKES,
    Echoes,
    Receiver,
    deposit,
    from_decibels,
)

STEP, SCANS = 2.5, 7  # metres a scan, along x
LAST = SCANS - 1
FLOOR = 22
RANGES = (np.arange(BINS)[:, None] + 0.5) * BIN_SIZE


@cache
def despeckler(sensor="radiate"):
    return Despeckler(sensor)


def unpacked(image, sensor="radiate", stamp=None):
    """The raw scan and the despeckled one."""
    despeckle = despeckler(sensor)
    return tuple(despeckle.sensor.unpack(i, stamp) for i in (image, despeckle(image)))


def instant(image):
    """As `unpacked`, for a turn so quick that the motion during it does not show."""
    return tuple(replace(scan, period=1e-3, start=0.0) for scan in unpacked(image))


def estimate(pose, twist):
    return Estimate(pose, twist, np.eye(3), np.eye(3), True, "")


def line(start, end):
    """Points are x + iy, in metres."""
    return np.linspace(start, end, int(abs(end - start) / 0.03))


def cells(points):
    points = np.atleast_1d(points)
    return (abs(points) / BIN_SIZE).astype(int), (
        -np.angle(points) / 2 / np.pi % 1 * SPOKES
    ).astype(int)


def peak_map(counts):
    return cv2.dilate(counts, np.ones((3, 3), np.uint8))


def peak(counts, points):
    """The level at each point, give or take a cell."""
    return peak_map(counts)[cells(points)].astype(int)


POSTS = np.random.default_rng(0).uniform((-70, 12), (90, 70), (120, 2)) @ (1, 1j)
POSTS[::2] = POSTS[::2].conj()
WALL = line(45 + 4j, 100 + 4j)


def drive(scene=lambda index: [], haze=lambda index: 0, step=STEP):
    """Scans down a road lined with posts. `scene` gives more (points from the radar, dB)."""
    rng, frames, twist = np.random.default_rng(1), [], Twist(step * 4)
    for index in range(SCANS):
        glint = np.zeros((BINS * GLINT_OVERSAMPLING, SPOKES * GLINT_OVERSAMPLING), np.float32)
        for points, decibels in [(POSTS - index * step, 28), *scene(index)]:
            points = np.atleast_1d(points)
            bearings, power = -np.angle(points) / 2 / np.pi % 1, from_decibels(decibels)
            glint += deposit(abs(points), bearings, np.full(len(points), power), GLINT_OVERSAMPLING)
        diffuse = np.zeros((BINS, SPOKES), np.float32) + np.float32(haze(index))
        image = (
            Receiver(streak_db=-90).measure(Echoes(glint, diffuse), rng).round().astype(np.uint8)
        )
        frames.append((*instant(image), estimate(Pose(index * step), twist)))
    return frames


def fuse(frames):
    fusion = Fusion()
    return [fusion.update(*frame) for frame in frames]


def last_of(frames):
    """The last scan, despeckled and fused."""
    return frames[-1][1].counts, fuse(frames)[-1]


@pytest.fixture(scope="module")
def road():
    """With a wall that lies nearly along the spokes ahead."""
    return drive(lambda index: [(WALL - index * STEP, 8)])


def test_a_streak_goes_and_a_car_on_it_stays():
    def streak(index):
        return (
            (index == LAST) * (abs(np.arange(SPOKES) - 180) < 3) * from_decibels(13 - RANGES / 25)
        )

    car = 30 * np.exp(-2j * np.pi * 180.5 / SPOKES)
    before, after = last_of(drive(lambda index: [(car, 28)] * (index == LAST), streak))
    assert np.median(before[220:500, 179:182]) > FLOOR + 18
    assert np.median(after[220:500, 179:182]) < FLOOR + 5
    assert peak(after, car) >= peak(before, car) - 2


def test_a_wall_along_a_spoke_stays(road):
    before, after = (peak(counts, WALL - LAST * STEP) for counts in last_of(road))
    assert before.min() > FLOOR + 18
    assert np.percentile(after - before, 2) > -5


def test_a_lorry_along_a_spoke_stays():
    lorry = line(-20 + 0j, -38.5 + 0j)
    frames = drive(lambda index: [(lorry, 8)] * (index == LAST))
    before, after = (peak(counts, lorry) for counts in last_of(frames))
    assert before.min() > FLOOR + 18
    assert (after - before).min() > -3


def test_a_ghost_is_weakened_but_could_still_be_found():
    scene = [(-9 + 2j, 48), (-18 + 4j, 22), (18 + 4j, 22)]
    before, after = last_of(drive(lambda index: scene * (index == LAST)))
    mirror, ghost, car = (point for point, _ in scene)
    assert FLOOR + 18 < peak(after, ghost) < peak(before, ghost) - 12
    assert (peak(after, [mirror, car]) >= peak(before, [mirror, car]) - 1).all()


@pytest.mark.parametrize("step", [0.0, STEP])
def test_people_show_at_once_and_leave_no_trail(step):
    people = (np.arange(-60, 61, 8)[:, None] + np.array([-9j, -5j, 5j, 9j])).ravel()
    frames = drive(lambda index: [(people, 9)] * (index == LAST - 1), step=step)
    *_, there, gone = fuse(frames)
    lit, dimmed = (peak(counts, people) > FLOOR + 15 for counts in (there, frames[-2][1].counts))
    assert lit.mean() >= 0.9
    assert lit.sum() > dimmed.sum()
    assert peak(gone, people - step).max() < FLOOR + 15


def test_a_car_that_drives_off_leaves_no_trail():
    car = line(12 + 2j, 16 + 2j)
    _, after = last_of(drive(lambda index: [(car, 25)] * (index < LAST), step=0.0))
    assert peak(after, car).max() < FLOOR + 10


def test_standing_averages_the_noise():
    frames = drive(step=0.0)
    fused = fuse(frames)
    truth = np.mean([frame[0].counts for frame in frames[:3]], 0)
    posts = cv2.blur(truth, (3, 3)) > FLOOR + 10
    later = fuse(frames[3:])[-1]
    before, after = ((c - truth)[posts].std() for c in (frames[-1][1].counts, later))
    assert after < before
    flicker = [
        np.diff(np.float32(c), axis=0).std()
        for c in ([f[1].counts for f in frames[-2:]], fused[-2:])
    ]
    assert flicker[1] < 0.7 * flicker[0]


BODY = np.concatenate([line(-1 + 0j, -5 + 0j), line(-3 - 0.8j, -3 + 0.8j), [2.4 + 0j]])


def timed(frames):
    """With a real turn's length, from which the distance driven is reckoned."""
    return [(replace(clean, period=0.25).filled(), now.twist) for _, clean, now in frames]


def learn(frames):
    own = OwnEchoes()
    for scan, twist in timed(frames):
        own.update(scan, twist)
    return own


def share_at(share, points):
    return share[cells(points[abs(points) < 9])]


@pytest.mark.parametrize(
    "neighbour",
    [
        line(-30 + 1.2j, 30 + 1.2j),
        line(-30 - 2j, 30 - 2j),
        line(-2 + 2.1j, 2.4 + 2.1j),
        line(4 - 0.9j, 4 + 0.9j),
        line(-7 - 0.9j, -7 + 0.9j),
    ],
    ids=["close wall", "barrier", "car beside", "car ahead", "car behind"],
)
def test_own_echoes_are_learned_and_what_keeps_pace_is_not(neighbour):
    frames = drive(lambda index: [(BODY, 20), (neighbour, 20)])
    scan = frames[-1][1].filled()
    for share in (learn(frames).share(scan), suspected_share(scan)):
        assert share_at(share, BODY).mean() > 0.9
        assert share_at(share, neighbour).max() == 0


def test_what_comes_close_is_not_the_vehicle():
    cyclist = np.array([1 + 1.3j])
    frames = drive(lambda index: [(BODY, 20)] + [(cyclist, 20)] * (index > 3))
    assert share_at(learn(frames).share(frames[-1][1].filled()), cyclist) == 0


def test_standing_teaches_nothing_about_the_vehicle():
    frames = drive(lambda index: [(BODY, 20)], step=0.0)
    own = learn(frames)
    assert not own.learned
    assert not own.share(frames[-1][1].filled()).any()


def test_no_past_and_lost_odometry_give_the_despeckled_scan(road):
    lost = (*road[3][:2], road[3][2]._replace(tracking=False))
    fused = fuse([*road[:3], lost, *road[4:]])
    same = [np.array_equal(counts, f[1].counts) for counts, f in zip(fused, road, strict=True)]
    assert same == [True, False, False, True, True, False, False]
    np.testing.assert_array_equal(fused[4:], fuse(road[4:]))


def test_results_are_causal_and_repeat_and_memory_is_bounded(road):
    given, fusion, results, sizes = pickle.dumps(road), Fusion(), [], []
    for frame in road:
        results.append(fusion.update(*frame))
        sizes.append(len(pickle.dumps(fusion)))
    np.testing.assert_array_equal(results[:4], fuse(road[:4]))
    assert sizes[-1] < 1.01 * sizes[2]
    assert pickle.dumps(road) == given


@pytest.mark.parametrize(
    "error", [(0, 0, 0.03), (0, 0, -0.2), (0, 1.5, 0), (0.4, 0.4, 0), (1e6, 0, 0)]
)
def test_a_wrong_pose_erases_nothing_and_doubles_nothing(road, error):
    raw, clean, now = road[-1]
    before, after = last_of(
        [*road[:-1], (raw, clean, now._replace(pose=Pose(*np.add(now.pose, error))))]
    )
    assert np.percentile(after[before > FLOOR + 25], 1) > FLOOR + 15
    assert np.mean(after[peak_map(before) < FLOOR + 6] > FLOOR + 15) < 1e-3


def test_a_small_error_of_yaw_is_corrected(road):
    raw, clean, now = road[-1]
    exact = fuse(road)[-1].astype(float)
    _, after = last_of([*road[:-1], (raw, clean, now._replace(pose=now.pose._replace(yaw=0.04)))])
    assert abs(after - exact).mean() < 0.3 * abs(clean.counts - exact).mean()


@pytest.mark.parametrize("clockwise", [True, False])
def test_the_warp_follows_motion_and_uneven_encoders(road, clockwise):
    def scan_of(spokes, first):
        even = np.arange(spokes) / spokes
        bearings = first + even + 0.01 * np.sin(2 * np.pi * even)
        counts = np.zeros((BINS, spokes), np.float32)
        changes = {"evenly_spaced": False, "clockwise": clockwise, "period": 0.25}
        return replace(road[0][0], counts=counts, bearings=bearings, **changes)

    def places(scan, state):
        x, y = locate(scan, RANGES, scan.bearings, state.twist)
        return (x + 1j * y) * np.exp(1j * state.pose.yaw) + complex(*state.pose[:2])

    earlier, then = scan_of(398, 0.3), estimate(Pose(5, -3, 1), Twist(12, 0.5, 0.4))
    scan, now = scan_of(401, 0.002), estimate(then.pose.moved(then.twist, 0.25), Twist(11, 0, 0.5))
    warp, was = Warp(earlier, then, scan, now), places(earlier, then)
    moved = warp(np.float32(was.real)) + 1j * warp(np.float32(was.imag))
    errors = abs(moved - places(scan, now))
    assert np.isnan(errors).mean() < 0.06  # beyond its range, or in the wedge that it left unswept
    assert np.nanpercentile(errors, 95) < 0.05


@pytest.mark.parametrize(("dtype", "scale"), [(np.uint16, 257), (np.float32, 1 / 255)])
def test_pixel_type_and_finer_bins_give_the_same_scan(road, dtype, scale):
    def finer(scan):
        counts = (scan.counts.repeat(4, 0) * float(scale)).astype(dtype)
        sizes = {"bin_size": BIN_SIZE / 4, "first_range": BIN_SIZE / 8}
        return replace(scan, counts=counts, full_scale=255 * scale, **sizes)

    fused = fuse([(finer(raw), finer(clean), now) for raw, clean, now in road])[-1]
    assert (fused.shape, fused.dtype) == ((4 * BINS, SPOKES), dtype)
    assert abs(fused.reshape(BINS, 4, SPOKES).mean(1) / scale - fuse(road)[-1]).mean() < 0.5


def test_what_was_not_measured_stays_blank_and_is_not_remembered(road):
    image = road[-2][0].counts.copy()
    image[:, 385:] = image[300:310] = 0
    *_, holed, after = fuse([*road[:-2], (*instant(image), road[-2][2]), road[-1]])
    assert not holed[:, 385:].any()
    assert not holed[300:310].any()
    assert peak(after, WALL - LAST * STEP).min() > FLOOR + 15


def test_bad_input_is_named(road):
    raw, clean, now = road[0]
    for frame, words in [
        ((raw, replace(clean, counts=clean.counts[1:]), now), "the despeckled one is"),
        ((replace(raw, polar=False), clean, now), "no polar geometry"),
        ((raw, clean, now._replace(pose=Pose(np.nan))), "not finite"),
        ((raw, clean, now._replace(twist=Twist(np.nan))), "velocity"),
    ]:
        with pytest.raises(RadarError, match=words):
            Fusion().update(*frame)


def real_frames(folder, sensor="radiate", part=slice(None)):
    odometry, frames = Odometry(), []
    for frame in list(open_recording(folder).frames())[part]:
        raw, clean = unpacked(frame.read(), sensor, frame.stamp)
        frames.append((raw, clean, odometry.update(raw)))
    return frames


def later_views(frames, index):
    """The three raw scans after one, smoothed and laid on it: least, middle and most of them."""
    scan, _, now = frames[index]
    views = []
    for later, _, then in frames[index + 1 : index + 4]:
        warp = Warp(later, then, scan, now)
        views.append(warp(cv2.GaussianBlur(np.float32(later.counts), (0, 0), 1)))
    return np.sort(views, 0)


def test_city_drive_has_less_lit_that_is_empty_and_keeps_what_is_solid(real_data):
    frames = real_frames(real_data / "navtech/radiate/city_drive", part=slice(100, None))
    fused, empty_lit, solid_lit = fuse(frames), [], []
    for index in range(8, len(frames) - 3, 10):
        raw, clean, _ = frames[index]
        floor = np.median(raw.counts[300:])
        least, middle, most = later_views(frames, index)[:, 30:500] - floor
        lit = np.array([clean.counts, fused[index]])[:, 30:500] - floor
        known = np.isfinite(most)
        empty_lit.append(lit[:, known & (peak_map(middle) < 10)] > 15)
        solid_lit.append(lit[1, known & (least > 20) & (lit[0] > 25)] > 15)
    before, after = np.hstack(empty_lit).mean(1)
    assert after < 0.81 * before
    assert np.hstack(solid_lit).mean() >= 0.99
    points = [Detector()(counts)[:, :2].T for counts in fused[8:]]
    assert np.mean([((x > -4) & (x < 2.5) & (abs(y) < 1)).any() for x, y in points]) <= 0.02


def test_city_drive_is_near_its_clean_image_while_standing(real_data):
    folder = real_data / "navtech/radiate/city_drive"
    frames = real_frames(folder, part=slice(0, 60, 2))
    unseen = np.float32([f.read() for f in list(open_recording(folder).frames())[1:60:2]])
    truth = unseen.mean(0)
    calm = np.std([cv2.GaussianBlur(scan, (0, 0), 1.5) for scan in unseen], 0) < 4
    calm[:30] = False
    objects = calm & (truth > np.median(truth[300:]) + 15)
    before, after = (np.array(c[8:]) - truth for c in ([f[1].counts for f in frames], fuse(frames)))
    for where in (calm, objects):
        assert np.mean(after[:, where] ** 2) < 0.83**2 * np.mean(before[:, where] ** 2)


def test_every_labelled_vehicle_is_still_hit(radiate):
    labels = json.loads((radiate / "annotations" / "annotations.json").read_text())
    vehicles = [track["bboxes"] for track in labels if "pedestrian" not in track["class_name"]]
    hits = []
    for index, fused in list(enumerate(fuse(real_frames(radiate))))[1:-1]:
        pixels = 575.5 - Detector()(fused)[:, 1::-1] / BIN_SIZE
        for box in filter(None, (boxes[index] for boxes in vehicles if index < len(boxes))):
            left, top, width, height = box["position"]
            offsets = (pixels - (left + width / 2, top + height / 2)) @ (1, 1j)
            offsets *= np.exp(1j * np.radians(box["rotation"]))
            hits.append(((abs(offsets.real) < width / 2) & (abs(offsets.imag) < height / 2)).any())
    assert (sum(hits), len(hits)) == (37, 37)


def test_oxford_loses_its_own_echoes_and_keeps_its_peaks(oxford):
    frames = real_frames(oxford, "oxford")
    before, after = last_of(frames)
    bonnet = np.s_[50:65, -8:]
    assert before[bonnet].max() > 50
    assert after[bonnet].max() < 20
    strong = before[100:] > 90
    assert np.percentile(after[100:][strong] / before[100:][strong], 1) > 0.8
