# Every object whose place on the floor is known.

std_msgs/Header header  # the frame is the floor's
FloorTrack[] tracks
