# Every parameter, at its default. Copy this file, and pass it as params_file:=.
# Lines may be left out. docs/nodes.md gives the ranges.

/**:
  ros__parameters:
    # Where the scans come from; navtech is a live driver, image is not polar.
    sensor: radiate
    # Metres a range bin. 0 takes the data set's; navtech needs a value.
    range_resolution: 0.0
    # Metres added to the sensor's own ranges.
    range_offset: 0.0
    # Which axis is azimuth. For navtech, auto takes the one about 400 long.
    azimuth_axis: auto
    # The radar turns clockwise, seen from above.
    clockwise: true
    # The value of white. 0 takes the pixel type's.
    full_scale: 0.0
    # Seconds a turn, for scans without row times.
    scan_period: 0.25
    # The moment of the turn that a scan's stamp gives.
    stamp_position: auto
    # auto, cpu, cuda or cuda:N. auto takes CUDA if it is there.
    device: auto
    # auto uses 16-bit floats where the device is faster with them.
    precision: auto
    # Metres round the radar to leave out.
    min_range: 0.0
    # Pixels a side. 0 covers the whole range.
    cartesian_size: 0
    # Metres a pixel. 0 fits the whole range into the size, or is one working bin.
    cartesian_resolution: 0.0
    # The raw polar scans.
    scan_topic: radar/polar
    # Odometry or a twist, for motion compensation. Empty is off.
    motion_topic: ""
    # Scans that may wait; beyond it the oldest is dropped.
    queue_size: 1
    # Seconds of silence that turn the diagnostic stale.
    stale_after: 2.0
    # CPU threads, for all the nodes in a process.
    threads: 1
    # Metres from the twist's frame forward to the radar.
    mount_x: 0.0
    # Metres from the twist's frame left to the radar.
    mount_y: 0.0
    # Radians that the radar is turned to the left.
    mount_yaw: 0.0
    # Where to publish GNSS fixes.
    fix_topic: gnss/fix

/**/despeckler:
  ros__parameters:
    # A bundled model's name or a path. Empty takes the sensor's SP-Net.
    model: ""

/**/edge_mapper:
  ros__parameters:
    # Output counts for each count of gradient.
    edge_gain: 3.0
    # A bundled DGGNet's name or a path. Empty takes the sensor's.
    model: ""

/**/detector:
  ros__parameters:
    # How to detect.
    method: cfar
    # The scans are despeckled, so a lower threshold will do.
    despeckled: true
    # Counts above the training cells (cfar) or the scan's median (k_strongest). 0 takes the
    # method's default.
    threshold: 0.0
    # Most points an azimuth, in k_strongest.
    k: 12
    # Metres that cfar skips on each side of a cell.
    guard_range: 1.0
    # Metres that cfar averages beyond the guard.
    training_range: 6.0
    # Metres within which echoes are the vehicle's own.
    min_detection_range: 2.5
    # Metres beyond which to report nothing. 0 is no limit.
    max_detection_range: 0.0

/**/player:
  ros__parameters:
    # A data set, a folder of scans, a bag or simulator.
    source: simulator
    # Speed, as a multiple of real time.
    rate: 1.0
    # Start again at the end.
    loop: false
    # Publish the recording's time on /clock.
    publish_clock: true
    # Start once this many nodes take the scans, or after 30 s.
    wait_for_nodes: 1
