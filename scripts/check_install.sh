#!/usr/bin/env bash
# Follows the README's steps for a ROS workspace in FOLDER, and runs what they built.
# With ROS sourced it uses that. Otherwise PYTHON, a Python 3.10, stands in for Ubuntu 22.04's.
# The first run in a folder downloads torch, which is several gigabytes.
set -eo pipefail
clone=$(realpath "$(dirname "$0")/..")
mkdir -p "${1:?usage: check_install.sh FOLDER}"
cd "$1"

if [ -z "$ROS_DISTRO" ]; then
    python3() { "${PYTHON:-python3.10}" "$@"; }
    export PYTHONUSERBASE=$PWD/system # which a venv sees as it sees the system's packages
    python3 -m pip install --user --no-warn-script-location \
        numpy==1.21.5 packaging==21.3 scipy==1.8.0 setuptools==59.6.0 \
        colcon-bash colcon-core colcon-package-selection colcon-recursive-crawl colcon-ros
fi

cd "$(mktemp -d -p "$PWD" workspace.XXXX)"
mkdir -p src/radar_despeckle
sed 's|^|./|' "$clone/.dockerignore" | tar -c -C "$clone" --anchored --exclude-from - . |
    tar -x -C src/radar_despeckle
steps=$(sed -n '/^python3 -m venv/,/^source install/p' "$clone/README.md")
eval "${steps//\~/..}"
[ -n "$ROS_DISTRO" ] || pip install "./src/radar_despeckle[ros]" numpy==1.21.5

programs=install/radar_despeckle/lib/radar_despeckle
$programs/radar-despeckle check
$programs/radar-despeckle demo --scans 4 # the radar's nodes, then the GPR mosaicker
$programs/radar-despeckle enhance simulator enhanced
echo "The README's steps work, in $PWD"
