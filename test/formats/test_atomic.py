import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from radar_despeckle import RadarError
from radar_despeckle.formats.atomic import (
    atomic_folder,
    atomic_output,
    claim_output,
    files_below,
    remove_files,
)
from radar_despeckle.formats.file_record import record_files, record_of, recorded_files

WRITER = """
import sys, pathlib
from radar_despeckle.formats.atomic import *
output, folder = pathlib.Path(sys.argv[1]), sys.argv[2] == "True"
with claim_output(output, folder=folder), (atomic_folder if folder else atomic_output)(output) as d:
    (d / "part" if folder else d).write_text("half")
    print(flush=True)
    input()
"""


def fill(folder, text, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def texts(folder):
    return {name: (folder / name).read_text() for name in files_below(folder)}


@pytest.mark.parametrize("folder", [False, True])
def test_a_live_run_is_left_alone_and_a_killed_one_is_cleared(tmp_path, folder):
    output = tmp_path / "out"
    fill(tmp_path, "mine", ".staging-abcdefgh/notes")
    (tmp_path / "link").symlink_to(output)
    words = [sys.executable, "-c", WRITER, output, str(folder)]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        for name in ("out", "link"):
            with (
                pytest.raises(RadarError, match="another run is writing"),
                claim_output(tmp_path / name, folder=folder),
            ):
                pass
        with claim_output((output if folder else tmp_path) / "neighbour"):
            assert "half" in texts(tmp_path).values()
        run.kill()
    with claim_output(output, overwrite=False, folder=folder):
        pass
    assert texts(tmp_path) == {".staging-abcdefgh/notes": "mine"}


def test_a_claim_that_writes_nothing_leaves_nothing(tmp_path):
    with claim_output(tmp_path / "a" / "b", folder=True), claim_output(tmp_path / "c" / "d"):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("exists", [False, True])
def test_a_link_is_followed(tmp_path, exists):
    fill(tmp_path, "old", *["disk/file"] * exists)
    (tmp_path / "link").symlink_to("disk/file")
    with atomic_output(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "link").is_symlink()
    assert texts(tmp_path / "disk") == {"file": "new"}


def test_a_pipe_or_a_loop_of_links_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    for name in ("pipe", "loop"):
        with pytest.raises(RadarError, match="neither a file"), claim_output(tmp_path / name):
            pass


def test_a_folder_replaces_only_recorded_files(tmp_path):
    fill(tmp_path, "old", "a", "gone/b", "pictures/c")
    record = record_of("job")
    record_files(tmp_path, files_below(tmp_path), record)
    fill(tmp_path, "mine", "a.qml", "pictures/labels/c")
    with atomic_folder(tmp_path, recorded_files(tmp_path, record)) as draft:
        fill(draft, "new", "a", "d.txt")
        record_files(draft, files_below(draft), record)
        fill(tmp_path, "mine", "meanwhile", "d.txt")
    found = texts(tmp_path)
    assert recorded_files(tmp_path, record) == {"a", "d.txt", record}
    del found[record]
    mine = dict.fromkeys(["a.qml", "pictures/labels/c", "meanwhile", "d.kept1.txt"], "mine")
    assert found == {"a": "new", "d.txt": "new", **mine}
    assert not (tmp_path / "gone").exists()


def test_a_failed_folder_changes_nothing(tmp_path):
    fill(tmp_path, "old", "a", "b")
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path, ["a", "b"]) as draft:
        fill(draft, "new", "a")
        raise KeyboardInterrupt
    assert texts(tmp_path) == {"a": "old", "b": "old"}


def test_the_next_claim_finishes_a_folder_that_was_half_moved(tmp_path, monkeypatch):
    def move_one(source, target):
        Path(source).rename(target)
        raise KeyboardInterrupt

    fill(tmp_path, "old", "a", "b", "c")
    monkeypatch.setattr(shutil, "move", move_one)
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path, "abc") as draft:
        fill(draft, "new", "a", "b")
    monkeypatch.undo()
    with claim_output(tmp_path, folder=True):
        pass
    assert texts(tmp_path) == {"a": "new", "b": "new"}


def test_a_recorded_name_never_reaches_out_of_its_folder(tmp_path):
    fill(tmp_path, "mine", "outside", "out/folder/file")
    remove_files(tmp_path / "out", ["../outside", str(tmp_path / "outside"), "folder", ""])
    assert set(texts(tmp_path)) == {"outside", "out/folder/file"}
