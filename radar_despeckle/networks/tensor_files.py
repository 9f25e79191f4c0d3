"""Opens our safetensors files: models, checkpoints and median policies. Needs no torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from radar_despeckle.errors import RadarError


@contextmanager
def open_tensors(
    path: Path, framework: str, kind: str, version: int, version_key: str = "format_version"
) -> Iterator[Any]:
    """The open file, if its metadata gives that format version. `kind` names it in errors."""
    try:
        with safe_open(path, framework) as file:
            found = (file.metadata() or {}).get(version_key)
            if found is None:
                raise RadarError(f"{path} is not a {kind}: it does not say its {version_key}")
            if found != str(version):
                raise RadarError(
                    f"{kind} {path} has format version {found}; "
                    f"this release reads version {version}"
                )
            yield file
    except (SafetensorError, OSError, TypeError) as error:  # TypeError: a type that numpy lacks
        raise RadarError(f"{kind} {path} is not a readable safetensors file: {error}") from None
