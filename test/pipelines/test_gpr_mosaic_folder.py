"""What `mosaic` may and may not do to its output's folder."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from gpr_surveys import LIVE, events, feed, misses, road_with_points

from radar_despeckle.formats.atomic import files_below
from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.gpr.settings import LiveSettings
from radar_despeckle.gpr.simulator import Drive, record
from radar_despeckle.pipelines import survey
from radar_despeckle.pipelines.live_mosaic import LiveMosaic
from radar_despeckle.pipelines.mosaic import Mosaic

ROAD = road_with_points([(2, 0.3)], 4)
LANE = record(ROAD, Drive(((0, 0), (1, 4))))
OPTIONS = ["--permittivity", "6", "--max-depth", "0.4", "--slices", "8", "--overwrite"]
COARSE = [*OPTIONS, "--cell-size", "0.05"]
THEIRS = [
    "pictures/labels/00001.txt",
    "pictures/xy/00001_0.225m.json",
    "pictures/xy/00009_0.225m.png",
    "mosaic.vrt.qml",
    "swaths.sqlite.backup",
    "tile_1_2.tif",
    ".staging-notes/plan.txt",
]


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    path = tmp_path_factory.mktemp("survey") / "lane.rd3"
    write_mala(path, LANE.line)
    return path


@pytest.fixture
def output(cli, line, tmp_path):
    cli("mosaic", line, tmp_path / "map", *OPTIONS, "--cell-size", "0.02", "--pictures", "xy")
    return tmp_path / "map"


@pytest.fixture
def clean(cli, line, tmp_path):
    """The names of a coarse mosaic's files."""
    cli("mosaic", line, tmp_path / "clean", *COARSE)
    return set(files_below(tmp_path / "clean"))


def save(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_below(folder)}


def meanwhile(monkeypatch, action):
    """Have `action` happen while the command runs."""
    write_mosaic = survey.write_mosaic
    monkeypatch.setattr(
        survey, "write_mosaic", lambda *a, **k: (action(), write_mosaic(*a, **k))[1]
    )


@pytest.mark.parametrize("version", [1, 2])
def test_only_what_we_wrote_is_replaced(cli, line, output, clean, monkeypatch, version):
    if version == 1:  # which had the same files, but for the record
        (output / ".written-mosaic.json").unlink()
        report = json.loads((output / "report.json").read_text())
        (output / "report.json").write_text(json.dumps(report | {"format": 1}))
    save(output, *THEIRS)
    meanwhile(monkeypatch, lambda: save(output, "notes.txt"))
    cli("mosaic", line, output, *COARSE)
    assert set(files_below(output)) == {*clean, *THEIRS, "notes.txt"}
    assert all((output / name).read_text() == name for name in THEIRS)


def test_the_node_keeps_a_strangers_file_and_its_own_are_replaced(cli, line, clean, tmp_path):
    save(tmp_path / "map", "report.json", "cracks.geojson")
    with closing(LiveMosaic(tmp_path / "map", LiveSettings(**LIVE, cell_size=0.02))) as live:
        feed(live, events(LANE, 20))
        live.write()
        live.write()
    cli("mosaic", line, tmp_path / "map", *COARSE)
    assert set(files_below(tmp_path / "map")) == {
        *clean,
        "report.kept1.json",
        "cracks.kept1.geojson",
    }
    assert (tmp_path / "map/cracks.kept1.geojson").read_text() == "cracks.geojson"


def test_a_mosaic_has_one_writer(cli, line, output, monkeypatch):
    with closing(LiveMosaic(output, LiveSettings(**LIVE))):
        assert "another run is writing" in cli("mosaic", line, output, *COARSE, exit_code=1)

    def intrude():
        with pytest.raises(ValueError, match="another run is writing"):
            LiveMosaic(output, LiveSettings(**LIVE))

    meanwhile(monkeypatch, intrude)
    cli("mosaic", line, output, *COARSE)


@pytest.mark.parametrize("writable", [True, False])
def test_readers_share_a_mosaic_and_leave_it_as_it_was(output, monkeypatch, writable):
    before = contents(output)
    monkeypatch.setattr(os, "access", lambda *_: writable)  # root may write anywhere
    with Mosaic(output) as one, Mosaic(output) as other:
        assert misses(one, ROAD).max() == misses(other, ROAD).max() < 0.03
    assert contents(output) == before


def test_a_link_is_followed(cli, line, output, clean, tmp_path):
    (tmp_path / "link").symlink_to(output)
    cli("mosaic", line, tmp_path / "link", *COARSE)
    assert (tmp_path / "link").is_symlink() and set(files_below(output)) == clean


def test_a_killed_run_changes_nothing_and_the_next_clears_up(cli, line, output, clean):
    before = contents(output)
    code = (
        "import os; from radar_despeckle.pipelines import survey; "
        "survey.write_mosaic = lambda *_, **__: os.kill(os.getpid(), 9); "
        "from radar_despeckle.cli import main; main()"
    )
    killed = subprocess.run([sys.executable, "-c", code, "mosaic", line, output, *COARSE])
    assert killed.returncode == -signal.SIGKILL and contents(output).items() > before.items()
    cli("mosaic", line, output, *COARSE)
    assert set(files_below(output)) == clean and not list(output.glob(".staging*"))


def test_the_journal_of_a_killed_node_is_read_and_never_joins_a_new_store(
    cli, line, clean, tmp_path
):
    with closing(LiveMosaic(tmp_path / "live", LiveSettings(**LIVE))) as live:
        feed(live, events(LANE, 20))
        live.write()
        for name in ("read", "replaced"):
            shutil.copytree(tmp_path / "live", tmp_path / name)
    with Mosaic(tmp_path / "read") as mosaic:
        assert misses(mosaic, ROAD).max() < 0.03
    cli("mosaic", line, tmp_path / "replaced", *COARSE)
    assert set(files_below(tmp_path / "replaced")) == clean


@pytest.mark.parametrize(("size", "cause"), [(400_000, "is full"), (800_000, "too large")])
def test_a_full_disk_is_one_line_and_the_old_mosaic_stays(line, output, size, cause):
    """The store fails first, or else a tile."""
    before = contents(output)
    command = [sys.executable, "-m", "radar_despeckle", "mosaic", line, output, *OPTIONS]
    run = subprocess.run(
        [*command, "--cell-size", "0.004"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
    )
    (printed,) = run.stderr.splitlines()
    assert run.returncode == 1 and cause in printed and str(output) in printed
    assert contents(output) == before
