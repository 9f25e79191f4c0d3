import pickle

import cv2
import numpy as np
import pytest
import yaml
from painted import line, painted

from radar_despeckle import Detector, RadarError
from radar_despeckle.formats.navtech.map_server import write_map
from radar_despeckle.navtech.geometry.motion import Twist
from radar_despeckle.navtech.occupancy.occupancy_map import Occupancy, OccupancyMap
from radar_despeckle.navtech.odometry.estimate import Estimate, Pose
from radar_despeckle.navtech.settings import ScanSettings

WALL, POST = line(-60 + 9j, 90 + 9j), 12 - 5j
STREET = [(WALL, 70), (POST, 40)]
CAR = np.concatenate([line(0j, 4 + 0j), line(0j, 1.8j), line(4 + 0j, 4 + 1.8j)])


def show(grid, things, place=0j, yaw=0.0, tracking=True):
    scan = painted(*(((at - place) * np.exp(-1j * yaw), counts) for at, counts in things))
    pose = Pose(place.real, place.imag, yaw)
    estimate = Estimate(pose, Twist(), np.eye(3), np.eye(3), tracking, "")
    grid.update(Detector().sensor.unpack(scan), estimate)


def states(occupancy, places):
    at = (np.atleast_1d(places) - complex(*occupancy[2:])) / occupancy.resolution
    return set(occupancy.cells[at.imag.astype(int), at.real.astype(int)].tolist())


@pytest.mark.parametrize("resolution", [0.25, 0.5])
def test_the_static_world_is_mapped_and_movers_leave_no_trail(resolution):
    grid = OccupancyMap(ScanSettings.of(map_resolution=resolution, map_size=80.0))
    for step in range(12):
        movers = [(CAR + 30 + 3j - 3 * step, 80), (CAR - 12 + 2 * step, 80)]
        show(grid, STREET + movers, 2 * step + 0j, 0.05 * step)
    seen = grid.around()
    assert (seen.cells.shape, seen.cells.dtype) == ((80 / resolution,) * 2, np.int8)
    assert seen[1:] == (resolution, 22 - 40, -40)
    assert states(seen, [*line(9j, 22 + 9j), POST]) == {100}
    assert states(seen, line(20j, 22 + 20j)) == {-1}
    assert states(seen, line(15 + 0j, 40 + 0j)) == {0}
    assert 100 not in states(seen, [*line(-10 + 3j, 35 + 3j), *line(-10 + 0.9j, 15 + 0.9j)])


def test_what_parks_appears_and_what_leaves_is_cleared():
    grid, history = OccupancyMap(ScanSettings()), []
    for things in [STREET] * 5 + [[*STREET, (CAR + 8 + 3j, 80)]] * 14 + [STREET] * 16:
        show(grid, things)
        history += states(grid.around(), 8.1 + 3.9j)
    assert history.index(100) == 5 + 6
    assert history[19 + 7 : 19 + 9] == [100, -1]
    assert history[-1] == 0


def test_a_wall_stays_while_a_bus_hides_it():
    grid = OccupancyMap(ScanSettings())
    for things in [STREET] * 5 + [[(line(-6 + 3j, 6 + 3j), 90)]] * 12:
        show(grid, things)
    assert states(grid.around(), line(-8 + 9j, 8 + 9j)) == {100}


def test_nothing_is_drawn_while_lost_or_blank():
    grid = OccupancyMap(ScanSettings(), keep_all=True)
    for _ in range(4):
        show(grid, STREET, tracking=False)
        show(grid, [])
    assert (grid.whole().cells == -1).all()


def test_only_the_whole_map_grows():
    rolling, whole = (OccupancyMap(ScanSettings(), keep_all) for keep_all in (False, True))
    sizes = []
    for place in (0j, -320 + 0j, -320 - 640j):
        for grid in (rolling, whole) * 4:
            show(grid, [(POST + place, 40)], place)
        sizes.append(len(pickle.dumps(rolling)))
    assert max(sizes) < 1.05 * min(sizes)
    assert np.array_equal(rolling.around().cells, whole.around().cells)
    assert whole.whole().cells.shape == (740 * 4, 420 * 4)
    assert states(whole.whole(), POST + np.array([0, -320, -320 - 640j])) == {100}
    with pytest.raises(RadarError, match="keep_all"):
        rolling.whole()


def test_a_drive_past_the_limit_or_a_bad_pose_is_refused_and_the_map_stays():
    grid = OccupancyMap(ScanSettings(), keep_all=True)
    show(grid, STREET)
    with pytest.raises(RadarError, match=r"20.1 x 10.1 km.*raise map_resolution"):
        show(grid, [(20_010 + 10_000j, 40)], 20_000 + 10_000j)
    estimate = Estimate(Pose(np.nan), Twist(), np.eye(3), np.eye(3), True, "")
    with pytest.raises(RadarError, match="not finite"):
        grid.update(Detector().sensor.unpack(painted(*STREET)), estimate)
    assert grid.whole()[1:] == grid.around()[1:] == (0.25, -50, -50)
    show(grid, [(50_010 + 2_000j, 40)], 50_000 + 2_000j)


def test_the_files_load_by_map_servers_rules(tmp_path):
    cells = np.array([[100, 0, -1], [0, 0, 100]], np.int8)
    write_map(tmp_path, Occupancy(cells, 0.25, -3.5, 5_300_000.25), tmp_path)
    description = yaml.safe_load((tmp_path / "map.yaml").read_text())
    darkness = 1 - cv2.imread(str(tmp_path / description["image"]), cv2.IMREAD_UNCHANGED) / 255
    cases = [darkness > description["occupied_thresh"], darkness < description["free_thresh"]]
    assert np.array_equal(np.select(cases, [100, 0], -1)[::-1], cells)
    rest = [description[key] for key in ("resolution", "origin", "negate", "mode")]
    assert rest == [0.25, [-3.5, 5_300_000.25, 0], 0, "trinary"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["map.pgm", "map.yaml"]
