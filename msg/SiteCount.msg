# The running totals of one line or zone.

string name

# A line's crossings, by their direction in the image.
uint64 left
uint64 right
uint64 up
uint64 down

# A zone's visits.
uint64 entered
uint64 inside   # now, hidden objects too
float64 dwell   # s, summed over the visits that have ended
