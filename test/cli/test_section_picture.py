import cv2
import numpy as np
import pytest
import rasterio
from matplotlib.figure import Figure

from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.formats.maps.section_picture import write_section_picture
from radar_despeckle.gpr.imaging.imager import Ground
from radar_despeckle.gpr.simulator import Layer, Road, Target, survey

OPTIONS = "--permittivity", 6, "--max-depth", 0.6
PIPE = Target("pipe", (2.0, -1), (2.0, 1), 0.2, strength=2.0)


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    path = tmp_path_factory.mktemp("line") / "$\\frac{$.rd3"  # not a formula
    road = Road(5, 2, (PIPE,), (Layer(0.45, 0.05, undulation=0),), stones=0)
    write_mala(path, survey(road, 1)[0].line)
    return path


@pytest.fixture
def read_off(monkeypatch):
    """A saved picture's brightness at metres along and down, found through its own axes."""
    saved, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda f, *a, **k: (save(f, *a, **k), saved.append(f)))

    def brightness(path, along, depth):
        grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        x, y = saved[-1].axes[0].transData.transform((along, depth)).round().astype(int)
        return grey[len(grey) - y - 3 : len(grey) - y + 4, x - 3 : x + 4].max()

    return brightness


def test_a_focused_picture_has_the_pipe_where_its_axes_say(cli, line, tmp_path, read_off):
    picture = tmp_path / "a.png"
    assert "channels 1, 8, 15, 22 of 22" in cli("migrate", line, picture, *OPTIONS)
    assert read_off(picture, 2.0, 0.2) > 190
    assert max(read_off(picture, 2.3, 0.2), read_off(picture, 3.0, 0.2)) < 70
    assert "already exists" in cli("migrate", line, picture, *OPTIONS, exit_code=1)


def test_as_recorded_keeps_hyperbolas_and_flat_layers(cli, line, tmp_path):
    def recorded(*more):
        path = tmp_path / "a.tif"
        cli("migrate", line, path, *OPTIONS, "--as-recorded", "--channel=11", "--overwrite", *more)
        with rasterio.open(path) as file:
            image, depths = file.read(1), (np.arange(file.height) + 0.5) * file.transform.e
        return np.abs(image[depths > 0.12]), depths[depths > 0.12]

    image, depths = recorded()
    assert depths[image[:, 160].argmax()] == pytest.approx(0.45, abs=0.02)
    cleared, _ = recorded("--background-scans", 400)
    assert cleared[:, 160].max() < 0.3 * image[:, 160].max()
    for aside in (0.0, 0.15):
        seen = depths[cleared[:, round((2 + aside) / 0.025)].argmax()]
        assert seen == pytest.approx(np.hypot(0.2, aside), abs=0.02)
    said = cli("migrate", line, tmp_path / "a.png", *OPTIONS, "--as-recorded", "--channel=11")
    assert "Time zero" in said
    colours = cv2.imread(str(tmp_path / "a.png"))
    assert np.ptp(colours, axis=2).max() == 0 and np.median(colours) == pytest.approx(128, abs=30)


def test_a_deep_faint_reflector_shows_in_a_line_too_long_for_its_columns(tmp_path, read_off):
    ground, path = Ground(6.0, "given", 1000.0, 1.0, 100), tmp_path / "a.png"
    image = np.random.default_rng(0).uniform(0.5, 1, (100, 40_000)).astype(np.float32)
    image[8:13, 10_001] = image[78:83, 30_001] = 20
    image *= 1e-3 ** ground.depths[:, None]
    write_section_picture(path, {1: image}, np.arange(40_000) * 0.025, ground, "line")
    assert min(read_off(path, 250, 0.1), read_off(path, 750, 0.8)) > 180
    assert read_off(path, 500, 0.8) < 110
