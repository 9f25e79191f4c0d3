import resource
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from gpr_surveys import road_with_points
from layouts import save, simulated_scan, write_radiate, write_text
from test_enhance_bags import read_bag
from test_enhance_files import contents

from radar_despeckle.formats.atomic import claim_output
from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.formats.pictures import PANEL, write_video
from radar_despeckle.gpr.simulator import survey

SCAN = "in/Navtech_Polar/000001.png"
JOBS = [
    *(f"to-bag in out{suffix}" for suffix in ("", ".mcap", ".db3", ".bag")),
    *(f"enhance in out{suffix}" for suffix in ("", ".mcap", ".mp4")),
    "enhance --to bag in out",
    "enhance --to dataset in out",
    "despeckle in out",
    f"despeckle {SCAN} out.png",
    "denoise --classic in/Navtech_Polar out",
    f"denoise --classic {SCAN} out.png",
]
OTHER_WRITERS = [
    "export spnet out.onnx",
    "train network spnet-small out.safetensors",
    "train adapt in out.safetensors",
    "train median out.safetensors",
    "evaluate scans in --picture out.png",
]


@pytest.fixture
def here(tmp_path, monkeypatch):
    write_radiate(tmp_path / "in", scans=1)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def scans(folder, count):
    for index in range(count):
        save(folder / f"{index}.png", simulated_scan()[index : index + 32, :32])
    return folder


@pytest.mark.parametrize("job", [*JOBS, *OTHER_WRITERS])
def test_a_second_run_is_refused(cli, here, job):
    output = here / job.split()[-1]
    with claim_output(output, folder=not output.suffix):
        assert "another run is writing" in cli(*job.split(), "--overwrite", exit_code=1)
    assert [path.name for path in here.iterdir()] == ["in"]


def test_a_second_migrate_is_refused(cli, here):
    write_mala(here / "a.rd3", survey(road_with_points([(1.0, 0.0)], 2), 1)[0].line)
    with claim_output(here / "a.tif"):
        assert "another run is writing" in cli("migrate", "a.rd3", "a.tif", exit_code=1)


@pytest.mark.parametrize("job", JOBS)
def test_a_link_is_followed_and_a_full_disk_loses_nothing(cli, here, job):
    link = here / job.split()[-1]
    link.symlink_to(here / "disk" / f"real{link.suffix}")
    cli(*job.split())
    assert link.is_symlink()
    assert [path.name for path in (here / "disk").iterdir()] == [f"real{link.suffix}"]
    before = contents(here / "disk")
    assert before

    with room_for(20_000):
        text = cli(*job.split(), "--overwrite", exit_code=1)
    (error,) = (line for line in text.splitlines() if "cannot write" in line)
    assert f"cannot write {link.name}: " in error
    assert "File too large" in error or "disk" in error
    after = contents(here / "disk")
    assert {name: after[name] for name in after if ".unfinished" not in name} == before
    assert not list(here.rglob(".staging-*")) + list(here.rglob("*.in-use"))


def test_a_video_that_does_not_fit_says_so(tmp_path):
    pictures = np.random.default_rng(0).integers(0, 255, (3, PANEL, 3 * PANEL), np.uint8)
    with pytest.raises(OSError, match="mp4: File too large"), room_for(20_000):
        write_video(tmp_path / "a.mp4", pictures, 4, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["bag", "a.mcap"])
def test_a_killed_run_owns_nothing_and_is_cleared(cli, here, name):
    words = [sys.executable, "-m", "radar_despeckle", "to-bag", "simulator", name]
    with subprocess.Popen(words) as run:
        while not list(here.glob(".staging-*/bag")) + list(here.glob("bag/.staging-*/draft")):
            with pytest.raises(subprocess.TimeoutExpired):
                run.wait(0.02)
        refusal = cli("to-bag", "in", name, exit_code=1)
        run.kill()
    assert "another run is writing" in refusal
    cli("to-bag", "in", name)
    assert len(read_bag(here / name)["/radar/polar"]) == 1
    assert not list(here.rglob(".*"))


@pytest.mark.parametrize("command", ["to-bag", "enhance --to bag"])
@pytest.mark.parametrize("extra", ["notes.txt", "metadata.yaml", "d.mcap"])
def test_a_folder_of_other_bags_is_not_replaced(cli, here, command, extra):
    for name in ("a.mcap", "b.mcap", "c.db3", extra):
        write_text(here / "bags" / name, ["precious"])
    before = contents(here)
    assert "a bag" in cli(*command.split(), "in", "bags/", "--overwrite", exit_code=1)
    assert contents(here) == before


def test_a_bag_folder_loses_only_what_its_metadata_lists(cli, here):
    cli("to-bag", "in", "renamed")
    (here / "renamed").rename(here / "bag")
    mine = ["other.mcap", "renamed.db3.backup", "notes.txt"]
    for name in mine:
        write_text(here / "bag" / name, ["precious"])
    cli("to-bag", "in", "bag", "--overwrite")
    assert set(contents(here / "bag")) == {"bag.db3", "metadata.yaml", *mine}


@pytest.mark.parametrize("name", ["run #1", "why?/a.db3", "a%20b"])
def test_sqlite_is_not_sent_to_another_file(cli, here, name):
    assert "cannot hold" in cli("to-bag", "in", name, exit_code=1)
    assert [path.name for path in here.iterdir()] == ["in"]


@pytest.mark.parametrize("job", ["enhance --sensor image", "despeckle --sensor image", "denoise"])
def test_fewer_images_replace_all_the_earlier_ones(cli, tmp_path, job):
    out, words = tmp_path / "out", [*job.split(), *["--classic"] * (job == "denoise")]
    cli(*words, scans(tmp_path / "long", 3), out)
    mine = next(out.rglob("2.png")).with_name("3.png")
    write_text(mine, ["mine"])
    save(tmp_path / "short" / "a.png", simulated_scan()[:32, :32])
    assert "--overwrite" in cli(*words, tmp_path / "short", out, exit_code=1)
    cli(*words, tmp_path / "short", out, "--overwrite")
    assert {path.name for path in out.rglob("*.png")} == {"a.png", "3.png"}


def test_one_image_or_another_job_joins_a_folder(cli, tmp_path):
    out, image = tmp_path / "out", ("--sensor", "image", "--overwrite")
    cli("enhance", scans(tmp_path / "in", 2), out, *image)
    cli("despeckle", out / "polar", out, *image)
    cli("despeckle", scans(tmp_path / "more", 3) / "2.png", out, *image)
    assert len(list(out.rglob("*.png"))) == 6 + 2 + 1


def test_a_shorter_data_set_leaves_no_old_scan_or_label(cli, here):
    write_text(write_radiate(here / "long", scans=2) / "annotations" / "labels.json", ["[]"])
    cli("enhance", "long", "out", "--to", "dataset")
    write_text(here / "out" / "notes.txt", ["mine"])
    cli("enhance", "in", "out", "--to", "dataset", "--overwrite")
    (here / "out" / "notes.txt").unlink()
    cli("enhance", "in", "fresh", "--to", "dataset")
    assert contents(here / "out") == contents(here / "fresh")
    assert not (here / "out" / "annotations").exists()


def test_a_data_set_is_not_mixed_with_scans_that_we_did_not_record(cli, here):
    before = contents(write_radiate(here / "out", scans=2))
    text = cli("enhance", "in", "out", "--to", "dataset", "--overwrite", exit_code=1)
    assert "000002.png would mix" in text
    assert contents(here / "out") == before


def test_a_link_back_into_the_data_set_is_not_written_through(cli, here):
    (here / "out").mkdir()
    (here / "out" / "GPS_IMU_Twist").symlink_to(here / "in" / "GPS_IMU_Twist")
    words = "enhance", "in", "out", "--to", "dataset", "--overwrite"
    assert "would replace an input" in cli(*words, exit_code=1)


def test_a_users_folder_of_the_journals_name_is_kept(cli, here):
    write_text(here / "out" / ".unfinished" / "thesis.txt", ["mine"])
    cli("despeckle", "in", "out")
    assert set(contents(here / "out" / ".unfinished")) == {"thesis.txt"}
