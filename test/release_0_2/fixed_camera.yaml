# The defaults of the fixed_camera launch file. Edit a copy, and pass it as params:=FILE,
# or as --config FILE to the olnt command.

/**/detector:
  ros__parameters:
    # Higher finds fainter objects, and more that is not an object. Give a number from 0.25 to 4.
    sensitivity: 1.0
    # The smallest object to report, as the side of a square of its area. Give a number from 0 to
    # 0.5 (share of the image's diagonal).
    min_size: 0.003
    # Frames are halved until they are no larger than this; raise it for tiny objects. Give a whole
    # number from 64 to 4096 (pixels on the side of a square of the same area).
    working_size: 512
    # Leave cast shadows out of masks and boxes.
    remove_shadows: true
    # An object that came and stopped becomes background after this time. Give a number from 1 to
    # 86400 (seconds).
    absorb_after: 300.0
    # Path of a picture of the empty scene to start from; empty to learn it from the stream.
    reference_image: ""
    # Path of a picture that is white where nothing is to be detected, black elsewhere.
    ignore_image: ""
    # Where nothing is to be detected: 'x,y x,y x,y; ...', from 0,0 (top left) to 1,1.
    ignore_polygons: ""
    # The most threads that OpenCV may use. Give a whole number from 1 to 256.
    threads: 1
    # Configure and activate at once. If false, wait for a lifecycle manager.
    autostart: true
    # Read `image`, or `image/compressed`. With auto, the first that has a publisher. Give one of
    # auto, raw, compressed.
    image_transport: "auto"

/**/tracker:
  ros__parameters:
    # The tracker that each new object gets. Give one of fused, olnt, validation.
    tracker: "fused"
    # Start tracks from detections. If false, detections only correct chosen tracks.
    start_tracks: true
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
