"""The libraries that only GPR needs."""

from importlib.util import find_spec

from radar_despeckle.errors import RadarError

_LIBRARIES = ("numba", "pynmea2", "pyproj", "scipy", "segyio")
_DRAWING = ("jinja2", "matplotlib")


def require_gpr_extra(drawing: bool = False) -> None:
    """Only what is `drawing` a report or a picture needs all of it."""
    needed = (*_LIBRARIES, *(_DRAWING if drawing else ()))
    if missing := [name for name in needed if find_spec(name) is None]:
        raise RadarError(f"GPR needs {', '.join(missing)}: in the clone, pip install '.[gpr]'")
