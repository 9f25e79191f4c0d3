"""An adaptive median filter applied to image files."""

from pathlib import Path

from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import check_output
from radar_despeckle.formats.geotiff import is_map, rewrite_bands
from radar_despeckle.formats.images import is_image, list_images, read_image, write_image
from radar_despeckle.gpr.median_filter import AdaptiveMedian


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
    originals = {path.resolve(): path for path in sources}
    for target in targets:
        if not is_image(target):
            raise RadarError(f"cannot write {target}: name an image, such as clean.png")
        check_output(target, filter(None, [originals.get(target.resolve())]), overwrite)

    for path, target in zip(tqdm(sources, disable=None, leave=False), targets, strict=True):
        if is_map(path):
            rewrite_bands(path, target, lambda band, own: median(band, _either(own, no_data)))
        else:
            write_image(target, median(read_image(path), no_data))
    return targets


def _either(own: float | None, given: float | None) -> float | None:
    if given is None or own is None or own != own or own == given:
        return own if given is None else given
    raise RadarError(f"the file says that no-data is {own:g}, not {given:g}")
