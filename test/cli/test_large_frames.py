from concurrent.futures import ThreadPoolExecutor

import pytest
from layouts import save, simulated_scan

from radar_despeckle.pipelines.enhance import batch


@pytest.mark.parametrize("through_a_bag", [False, True])
def test_a_large_frame_is_alone_even_after_a_small_first(cli, tmp_path, monkeypatch, through_a_bag):
    source, image = tmp_path / "in", ("--sensor", "image")
    for number, side in enumerate([16, 16, 64, 64, 16]):
        save(source / f"{number}.png", simulated_scan()[:side, :side])
    if through_a_bag:
        cli("to-bag", source, source := tmp_path / "in.mcap", *image)
    futures, done_before, submit = [], [], ThreadPoolExecutor.submit

    def watched(*arguments):
        """Each future counts as under way until its result is taken."""
        future = submit(*arguments)
        done_before.append(not futures)
        futures.append(future)
        result = future.result
        future.result = lambda: futures.remove(future) or result()
        return future

    monkeypatch.setattr(ThreadPoolExecutor, "submit", watched)
    monkeypatch.setattr(batch, "_IMAGE_PIXELS_AT_ONCE", 64 * 64)
    cli("despeckle", source, tmp_path / "out", *image, "--threads", 4)
    assert done_before == [True, False, True, True, True]
