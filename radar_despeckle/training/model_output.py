"""Where a model may be written."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import claim_output


@contextmanager
def claim_model_output(output: Path, inputs: Iterable[Path], overwrite: bool) -> Iterator[None]:
    """Own a model and its checkpoint, and refuse now what would fail after hours of training."""
    if output.is_dir():
        raise RadarError(f"{output} is a folder: name a file for the model")
    inputs = [path.expanduser() for path in inputs]
    with claim_output(output, inputs, overwrite):
        inside = any(output.resolve().is_relative_to(path.resolve()) for path in inputs)
        if inside and output.exists() and output.suffix != ".safetensors":
            raise RadarError(f"writing {output} would replace part of the input")
        yield
