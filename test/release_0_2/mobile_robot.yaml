# The defaults of the mobile_robot launch file. Edit a copy, and pass it as params:=FILE,
# or as --config FILE to the olnt command.

/**/tracker:
  ros__parameters:
    # The tracker that each new object gets. Give one of fused, olnt, validation.
    tracker: "fused"
    # Start tracks from detections. If false, detections only correct chosen tracks.
    start_tracks: false
    # Use only detections of these classes, separated by commas. Empty means all.
    classes: ""
    # The least score with which a detection starts a track. Weaker ones only extend tracks. Give a
    # number from 0 to 1.
    start_score: 0.5
    # How long a lost object can get its id back. Chosen tracks are sought until dropped. Give a
    # number from 0 to 600 (s).
    forget_after: 5.0
    # The most objects followed at once. Further ones are refused. Give a whole number from 1 to
    # 1000.
    max_objects: 256
    # The most cores to use. Tracks are the same with any number; each extra takes a process. Give a
    # whole number from 1 to 64.
    threads: 1
    # Seeds the trackers' random choices. Give a whole number from 0 to 2147483647.
    seed: 0
    # Configure and activate at once. If false, wait for a lifecycle manager.
    autostart: true
    # Read `image`, or `image/compressed`. With auto, the first that has a publisher. Give one of
    # auto, raw, compressed.
    image_transport: "auto"
    # The longest that an image waits for its detections and its depth. Give a number from 0 to 600
    # (s).
    max_wait: 0.1
    # Read `depth`, or `depth/compressedDepth`. With auto, the first that has a publisher. Give one
    # of auto, raw, compressedDepth.
    depth_transport: "auto"
    # The image is rectified: use the projection in `camera_info`, without distortion.
    rectified: false

/**/selector:
  ros__parameters:
    # Configure and activate at once. If false, wait for a lifecycle manager.
    autostart: true
    # Read `image`, or `image/compressed`. With auto, the first that has a publisher. Give one of
    # auto, raw, compressed.
    image_transport: "auto"
    # The id that a drawn box gets, so that each moves that one track. Empty numbers them.
    track_name: ""
