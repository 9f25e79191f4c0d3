"""One GPR line to a focused vertical section."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.maps.geotiff import BY_BAND, write_geotiff
from radar_despeckle.formats.maps.layout import ground_tags
from radar_despeckle.formats.tiff import MAX_VALUES
from radar_despeckle.gpr.imaging.antennas import GprSystem, scans_of
from radar_despeckle.gpr.imaging.assumptions import describe_imaging
from radar_despeckle.gpr.imaging.imager import Focus, Ground, Imager
from radar_despeckle.gpr.imaging.permittivity import ground_of_lines
from radar_despeckle.gpr.line import Line
from radar_despeckle.gpr.settings import ImagingSettings
from radar_despeckle.pipelines.even_line import even_line

_CHUNK = 512


@dataclass(frozen=True, eq=False)
class Section:
    image: np.ndarray
    """Channel x depth x column."""
    along: np.ndarray
    """Metres from the first scan, for each column. `ground.depths` has those of the rows."""
    step: float
    ground: Ground
    channels: list[int]
    """Their numbers, from 1."""
    settings: dict[str, Any]
    assumptions: tuple[str, ...] = ()
    """What the depths rest on besides the permittivity, one sentence each."""

    def write(self, path: Path) -> None:
        """A GeoTIFF whose x is metres along the line, and y metres below the surface."""
        transform = (self.along[0] - self.step / 2, self.step, 0.0, 0.0, 0.0, self.ground.thickness)
        bands = [{"NAME": f"channel {number}"} for number in self.channels]
        tags = ground_tags(self.ground, self.settings) | {"ASSUMPTIONS": " ".join(self.assumptions)}
        write_geotiff(path, self.image, transform, None, tags, bands, BY_BAND)


def migrate(line: Line, settings: ImagingSettings, envelope: bool = True) -> Section:
    """Focus a line: in 2D, or in 3D if it has several channels, with a section under each."""
    line = even_line(line, settings)
    system = GprSystem.of(line, settings)
    assert system.step is not None
    ground = ground_of_lines([line], settings, slices=None)
    # Columns between the scans too, so that a target's brightest cell is where the target is.
    finer = min(math.ceil(8 * system.step / ground.wavelength), 4)
    shape = (len(system.offsets), ground.slices, line.scans * finer)
    if np.prod(shape) > MAX_VALUES:
        raise RadarError(
            f"the section would hold {np.prod(shape):,} values, past the limit of {MAX_VALUES:,}: "
            "choose a channel or a smaller max_depth, or use mosaic"
        )
    focus = Focus(system, ground, settings, scans_of(line, system, 0, _CHUNK), under_channels=True)
    imager, image, done = Imager(focus, envelope=envelope), np.empty(shape, np.float32), 0
    for start in range(0, line.scans, _CHUNK):
        blocks = imager.add(scans_of(line, system, start, _CHUNK))
        for block in blocks + (imager.finish() if start + _CHUNK >= line.scans else []):
            scans = slice(done, done := done + len(block[0]))
            for projector, part in zip(focus.projectors, block, strict=True):
                image[projector.bank.channels, :, scans] = part.transpose(1, 2, 0)
    for channel in image:
        channel[:] = cv2.resize(
            channel[:, : line.scans], shape[:0:-1], interpolation=cv2.INTER_CUBIC
        )
    if envelope:
        np.maximum(image, 0, out=image)
    along = ((np.arange(shape[2]) + 0.5) / finer - 0.5) * system.step
    channels = [system.first_channel + number + 1 for number in range(shape[0])]
    said = tuple(describe_imaging(focus))
    return Section(image, along, system.step / finer, ground, channels, settings.values(), said)
