# Every track after one image, lost ones too.

std_msgs/Header header  # the image's
TrackState[] tracks
