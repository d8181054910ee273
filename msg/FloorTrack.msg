# One object on the floor.

string id
string class_id
float64 x              # m
float64 y
float64[4] covariance  # m^2: xx, xy, yx, yy
bool has_velocity      # false for a track's first moments
float64 velocity_x     # m/s
float64 velocity_y
float64 speed
string[] sources       # from the merger: CAMERA:ID for each camera that sees it, the best first
