# One object crossed a line, or entered or left a zone.

std_msgs/Header header  # the stamp is when it happened, a little before it was certain
string id               # the track's
string class_id
string event            # cross, enter or leave
string name             # of the line or zone
string direction        # of a crossing, in the image: left, right, up or down
float64 dwell           # s in the zone, on leaving
string reason           # for leaving: moved, lost, or stopped if the counting did
