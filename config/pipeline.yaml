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
    # Spokes in a whole turn, to tell a partial sweep by. 0 expects 400 or more.
    azimuths: 0
    # The radar turns clockwise, seen from above.
    clockwise: true
    # The value of white. 0 measures it.
    full_scale: 0.0
    # With sensor image: values are in decibels.
    decibels: false
    # Seconds a turn, for scans without row times.
    scan_period: 0.25
    # The moment of the turn that a scan's stamp gives.
    stamp_position: auto
    # auto, cpu, cuda or cuda:N. auto takes CUDA if it works.
    device: auto
    # auto uses 16-bit floats where the device is faster with them.
    precision: auto
    # Compile the networks for each scan size. Slow to start, and needs a compiler.
    fuse_kernels: false
    # Metres round the radar to leave out.
    min_range: 0.0
    # Pixels a side. 0 covers the whole range.
    cartesian_size: 0
    # Metres a pixel. 0 fits the whole range into the size, or is one working bin.
    cartesian_resolution: 0.0
    # The raw polar scans.
    scan_topic: radar/polar
    # Odometry or a twist, to deskew by, such as radar/odometry. Empty is off.
    motion_topic: ""
    # Scans that may wait; beyond it the oldest is dropped.
    queue_size: 1
    # Seconds of silence that turn the diagnostic stale.
    stale_after: 2.0
    # CPU threads, for all the nodes in a process.
    threads: 1
    # Metres from the vehicle's frame forward to the radar.
    mount_x: 0.0
    # Metres from the vehicle's frame left to the radar.
    mount_y: 0.0
    # Radians that the radar is turned to the left.
    mount_yaw: 0.0
    # The vehicle's corners as [[x, y], ...], in metres in its own frame. Empty takes a car round
    # the radar.
    footprint: ""
    # The detector and the edge mapper take the fused scan.
    fused: false
    # The odometry, or a twist, to fuse and map by.
    odometry_topic: radar/odometry
    # Also publish the transform from odom_frame to base_frame.
    odometry_tf: false
    # The frame of the odometry and the map.
    odom_frame: odom
    # The vehicle's frame, which the mount is in.
    base_frame: base_link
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
    # Counts above the training cells (cfar) or the scan's median (k_strongest). 0 follows the
    # scan's noise.
    threshold: 0.0
    # Most points an azimuth, in k_strongest.
    k: 12
    # Metres that cfar skips on each side of a cell.
    guard_range: 1.0
    # Metres that cfar averages beyond the guard.
    training_range: 6.0
    # Metres within which to report nothing.
    min_detection_range: 0.0
    # Metres beyond which to report nothing. 0 is no limit.
    max_detection_range: 0.0

/**/fuser:
  ros__parameters:
    # Metres a cell of the occupancy map.
    map_resolution: 0.25
    # Metres a side of the map round the radar.
    map_size: 100.0

/**/gpr_mosaicker:
  ros__parameters:
    # The ground's relative permittivity, which sets every depth. 0 estimates it from the
    # hyperbolas, or else takes the header's.
    permittivity: 0.0
    # Metres from the ground up to the antennas. -1 finds it from the surface echo and the
    # hyperbolas.
    antenna_height: -1.0
    # Metres from transmitter to receiver. 0 takes the header's, and with none assumes a quarter of
    # the wavelength in air.
    antenna_separation: 0.0
    # Metres to image down to. 0 goes as deep as the record.
    max_depth: 0.0
    # Metres each way over which echoes are summed. 0 widens it with depth.
    aperture: 0.0
    # Nanoseconds into the record at which the pulse peaks at the transmitter. -1 finds it for each
    # channel from the direct wave.
    time_zero: -1.0
    # The pulse's centre frequency in MHz. 0 measures it.
    frequency: 0.0
    # Remove each trace's offset and slow drift.
    dewow: true
    # The band-pass's lower edge, times the centre frequency.
    low_cut: 0.3
    # The band-pass's upper edge, times the centre frequency.
    high_cut: 2.6
    # Subtract the mean of this many scans around each one. 0 keeps flat layers.
    background_scans: 400
    # Leave what runs along the track, such as a pipe, out of that background.
    keep_lengthwise: true
    # Amplify by travel time to this power.
    gain: 1.0
    # Bring every channel to the same strength.
    equalise: true
    # Metres between scans that a wheel triggers. 0 takes the header's, and with none spaces the
    # scans by their positions.
    scan_spacing: 0.0
    # Use this channel alone, from 1. 0 uses them all.
    channel: 0
    # Metres between channels, in a row from left to right. 0 takes their offsets.
    channel_spacing: 0.0
    # The channel offsets count to the left.
    flip_across: false
    # The channel offsets count backwards.
    flip_along: false
    # The mosaic's coordinate system, in metres, such as EPSG:25832. Empty takes the UTM zone of the
    # fixes.
    crs: ""
    # Seconds by which a fix is logged or stamped late.
    gnss_latency: 0.0
    # Metres that the array lies ahead of the GNSS antenna.
    lever_forward: 0.0
    # Metres that the array lies right of the GNSS antenna.
    lever_right: 0.0
    # Leave out fixes less accurate than this, in metres. 0 leaves out those five times worse than
    # the survey's usual fix.
    max_position_error: 0.0
    # Metres by which a fix may leave the track, beyond noise and manoeuvres.
    max_jump: 0.08
    # Place the scans in a gap of up to this many missing or rejected fixes.
    max_missed_fixes: 2
    # A policy file from `train median`. Empty takes the bundled one.
    median_policy: ""
    # Metres. Shorter cracks are not reported.
    min_crack_length: 0.6
    # Cracks of less confidence are not reported.
    min_crack_confidence: 0.5
    # Clean the slices with the learned adaptive median filter.
    median_filter: true
    # List the transverse cracks in cracks.geojson.
    find_cracks: true
    # Depth slices, of equal thickness.
    slices: 16
    # Metres a cell. 0 gives 0.009, or more where the scans are far apart.
    cell_size: 0.0
    # Metres between a single channel's lines, across which it is interpolated. 0 measures it, up to
    # four wavelengths.
    line_spacing: 0.0
    # Rows in one scan. 0 waits for the geometry that to-bag and player give.
    channels: 0
    # Nanoseconds between samples.
    sample_interval: 0.0
    # Metres that each channel lies to the right, with spaces between. An even row needs only
    # channel_spacing.
    channel_right: ""
    # Metres that each channel lies ahead, likewise. Empty is 0 for all.
    channel_forward: ""
    # The mosaic's folder. One that exists is continued, and another site gets a subfolder.
    output: gpr_mosaic
    # The scans.
    gpr_topic: gpr/scan
    # Seconds between saves, each with its tiles and a view.
    save_period: 2.0
    # Metres down to the slice that is published.
    view_depth: 0.2
    # Metres across that slice, which is centred on the vehicle.
    view_size: 40.0
    # The slice's frame: x east and y north of the mosaic's origin.
    map_frame: gpr_map

/**/player:
  ros__parameters:
    # A data set, folder of scans, GPR survey or bag; simulator or gpr_simulator.
    source: simulator
    # Speed, as a multiple of real time.
    rate: 1.0
    # Start again at the end.
    loop: false
    # The simulator's vehicle has a GPR too.
    simulate_gpr: false
    # Publish the recording's time on /clock.
    publish_clock: true
    # Start once this many nodes take the scans, or after 30 s.
    wait_for_nodes: 1
