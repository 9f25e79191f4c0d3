# Untried: this image has not been built yet.
# Run it with --shm-size=256m. Each process takes 16 MiB of shared memory, of Docker's usual 64.
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base

RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /ws
COPY . src/radar_despeckle
# ROS's messages were built against the system's numpy, so pip must keep that one.
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir "./src/radar_despeckle[gpr]" \
        "numpy==$(python3 -c 'import numpy; print(numpy.__version__)')" \
    && . /opt/ros/${ROS_DISTRO}/setup.sh \
    && /opt/venv/bin/python -m colcon build

ENV PATH=/opt/venv/bin:$PATH
# On SIGTERM, ros2 launch ends without letting its nodes finish their files.
STOPSIGNAL SIGINT
ENTRYPOINT ["/bin/sh", "-c", ". /ws/install/setup.sh && exec \"$@\"", "--"]
# With a terminal, ros2 launch would otherwise assume that its nodes had the signal too.
CMD ["ros2", "launch", "--noninteractive", "radar_despeckle", "pipeline.launch.py"]
