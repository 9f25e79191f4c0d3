"""The libraries that only GPR needs."""

from importlib.util import find_spec

from radar_despeckle.errors import RadarError

_LIBRARIES = ("numba", "pynmea2", "pyproj", "scipy", "segyio")


def require_gpr_extra() -> None:
    if missing := [name for name in _LIBRARIES if find_spec(name) is None]:
        raise RadarError(f"GPR needs {', '.join(missing)}: in the clone, pip install '.[gpr]'")
