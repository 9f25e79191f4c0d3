"""An adaptive median filter applied to image files."""

import math
from pathlib import Path

from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_folder, check_output, claim_output
from radar_despeckle.formats.file_record import earlier_files, record_files, record_of
from radar_despeckle.formats.images import (
    is_image,
    is_layered,
    list_images,
    read_image,
    write_image,
)
from radar_despeckle.formats.tiff import rewrite_bands
from radar_despeckle.gpr.median_filter import AdaptiveMedian

_JOB = "denoise"


def denoise_files(
    source: Path, output: Path, median: AdaptiveMedian, no_data: float | None, overwrite: bool
) -> list[Path]:
    """Filter one image, or a folder's under the same names, and return the files written."""
    sources = list_images(source) if source.is_dir() else [source]
    if not sources:
        raise RadarError(f"{source} holds no images")
    into_folder = source.is_dir() or output.is_dir()
    if into_folder and (output.is_file() or is_image(output) and not output.exists()):
        raise RadarError(f"{source} is a folder, so the output must be one too")
    targets = [output / path.name if into_folder else output for path in sources]
    if not is_image(targets[0]):
        raise RadarError(f"cannot write {targets[0]}: name an image, such as clean.png")
    if not source.is_dir():
        with claim_output(targets[0], sources, overwrite):
            _denoise(source, targets[0], median, no_data)
        return targets

    originals, names = {path.resolve(): path for path in sources}, [path.name for path in sources]
    with claim_output(output, folder=True):
        replaced = [*names, *earlier_files(output, _JOB, sources)]
        for target in map(output.joinpath, replaced):
            check_output(target, filter(None, [originals.get(target.resolve())]), overwrite)
        with atomic_folder(output, [*replaced, record_of(_JOB)]) as draft:
            for path in tqdm(sources, disable=None, leave=False):
                _denoise(path, draft / path.name, median, no_data)
            record_files(draft, names, record_of(_JOB))
    return targets


def _denoise(path: Path, target: Path, median: AdaptiveMedian, no_data: float | None) -> None:
    if is_layered(path):
        rewrite_bands(path, target, lambda b: median(b.values, _either(b.no_data, no_data)))
    else:
        write_image(target, median(read_image(path), no_data))


def _either(own: float | None, given: float | None) -> float | None:
    if given is None or own is None or math.isnan(own) or own == given:
        return own if given is None else given
    raise RadarError(f"the file says that no-data is {own:g}, not {given:g}")
