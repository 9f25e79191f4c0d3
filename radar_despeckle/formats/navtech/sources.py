"""Opens whatever holds scans, and says which sensor made them."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.parts import METADATA, bag_parts
from radar_despeckle.formats.images import is_image, list_images, read_image
from radar_despeckle.formats.navtech import simulated_drive
from radar_despeckle.formats.navtech.datasets.boreas import Boreas
from radar_despeckle.formats.navtech.datasets.mulran import Mulran
from radar_despeckle.formats.navtech.datasets.oxford import Oxford
from radar_despeckle.formats.navtech.datasets.radiate import Radiate
from radar_despeckle.formats.navtech.image_folder import ImageFolder
from radar_despeckle.formats.navtech.recording import Recording
from radar_despeckle.navtech.sensors.recognition import recognise

BAG_SUFFIXES = (".bag", ".db3", ".mcap")
_LAYOUTS = Radiate, Oxford, Boreas, Mulran


def open_recording(path: Path, scan_topic: str = "", motion_topic: str = "") -> Recording:
    """A data set's sequence, radar folder or scan; a folder of images; a bag; or `simulator`."""
    if not path.exists():
        if str(path) == simulated_drive.NAME:
            return simulated_drive.SimulatedDrive()
        raise RadarError(f"{path} does not exist")
    if not (path / METADATA).is_file() and (images := _open_images(path)):
        return images
    if not bag_parts(path):
        if path.is_dir():
            raise RadarError(f"{path} holds no scans: expected a data set, a bag or image files")
        raise RadarError(f"{path} is not an image (PNG, TIFF, JPEG, BMP, PGM) or a bag")
    from radar_despeckle.formats.bags.reader import Bag  # slow to import

    return Bag(path, scan_topic, motion_topic)


def is_dataset(folder: Path) -> bool:
    """Whether it is a data set's sequence or radar folder, or has a sequence's scans alone."""
    scans = folder / "radar"
    return any(kind.find(folder) for kind in _LAYOUTS) or scans.is_dir() and any(list_images(scans))


def _open_images(path: Path) -> ImageFolder | None:
    if not (path.is_dir() or is_image(path)):
        return None
    for layout in _LAYOUTS:
        if dataset := layout.find(path):
            return dataset
    folder = path.parent if path.is_file() else path
    if path.is_file() or list_images(folder):
        return ImageFolder(path, folder, folder)
    if not (folder / "radar").is_dir():
        return None
    # A sequence of which only the scans were kept. They may still say whose they are.
    scans = ImageFolder(path, folder / "radar", folder)
    sensor = _recognised(scans)
    known = next((kind for kind in _LAYOUTS if kind.sensor == sensor), None)
    return known(path, scans.folder, folder) if known else scans


def first_scan(recording: Recording, check: Callable[[np.ndarray], object] = len) -> np.ndarray:
    """The first scan that can be read, and that `check` does not refuse."""
    return _first_usable(recording, check)[0]


def _recognised(recording: Recording) -> str | None:
    return recognise(*_first_usable(recording, len))


def _first_usable(
    recording: Recording, check: Callable[[np.ndarray], object]
) -> tuple[np.ndarray, int | None]:
    failure = None
    for frame in islice(recording.frames(), 100):
        try:
            image = read_image(frame.path, first_of_stack=True) if frame.path else frame.read()
            check(image)
            return image, frame.stamp
        except RadarError as error:
            failure = failure or error
    raise RadarError(str(failure))


def sensor_of(recording: Recording) -> str:
    """The sensor that the layout or the scans' own metadata names. A scale is never guessed."""
    sensor = recording.sensor or _recognised(recording)
    if sensor is None:
        raise RadarError(
            f"{recording.path} does not say which sensor made it: pass --sensor radiate, oxford, "
            "boreas, mulran, fomo, navtech or image"
        )
    return sensor
