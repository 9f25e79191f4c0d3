# Untried: this workflow has not run yet.
name: ROS
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ros:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted]
        check: [readme, tests]
    container: ros:${{ matrix.distro }}-ros-base
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y python3-venv ros-${{ matrix.distro }}-cv-bridge
      - name: Follow the README's steps, and run what they built
        if: matrix.check == 'readme'
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          scripts/check_install.sh "$RUNNER_TEMP/readme"
      - name: Build with colcon, and run the nodes' and the launch file's tests
        if: matrix.check == 'tests'
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          python3 scripts/setup_venv.py
          .venv/bin/python -m colcon build --paths .
          source install/setup.bash
          ros2 pkg prefix radar_despeckle
          PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venv/bin/python -m pytest test/nodes
