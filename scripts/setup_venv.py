"""Makes .venv for `make demo` and `make test`.

A ROS or a torch that the calling Python already has is used as it is. They were built against
that Python's numpy, so it stays too.
"""

import importlib.util
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"


def has(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def share_installed_packages() -> None:
    """Put the calling Python's packages behind the venv's own, even if it is a venv itself."""
    folders = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + site.getsitepackages()
    own = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": str(VENV)}))
    lines = [f"import site; site.addsitedir({name!r})\n" for name in folders if Path(name) != own]
    if lines:
        (own / "installed_packages.pth").write_text("".join(lines))


def leave_too_new_python() -> None:
    """The pinned torch and the ROS wheels have no builds for a Python after `.python-version`."""
    newest = (ROOT / ".python-version").read_text().strip()
    if sys.version_info[:2] <= tuple(map(int, newest.split("."))) or has("rclpy"):
        return
    python = shutil.which(f"python{newest}")
    if python is None:
        sys.exit(f"The ROS wheels and the pinned torch need Python {newest}: install it too.")
    os.execv(python, [python, __file__])


def main() -> None:
    leave_too_new_python()
    if Path(sys.prefix).resolve() != VENV:
        venv.create(VENV, with_pip=True, symlinks=True)
    pins = {"torch": "2.13.0"}
    if has("torch") or has("rclpy"):
        share_installed_packages()
        pins |= {name: version(name) for name in ("torch", "numpy") if has(name)}
    extras = "gpr,train" if has("rclpy") else "gpr,train,ros"
    if tuple(map(int, pins["torch"].split(".")[:2])) >= (2, 6):  # what the export needs
        extras += ",onnx"
    pip = [str(VENV / "bin" / "python"), "-m", "pip", "install", "--prefer-binary"]
    # Ubuntu 22.04's pip builds release after release in search of one that suits its numpy.
    subprocess.run([*pip, "pip>=23.1"], check=True)
    wanted = [f"{name}=={number}" for name, number in pins.items()]
    wanted += ["-r", "requirements-dev.txt", "-e", f".[{extras}]"]
    if not has("cv_bridge"):
        wanted.append("cv-bridge")  # the tests decode our images as downstream nodes do
    sys.exit(subprocess.run([*pip, *wanted], cwd=ROOT).returncode)


if __name__ == "__main__":
    main()
