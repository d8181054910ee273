# All that is known about one object.

uint8 TRACKED=0   # seen in this image
uint8 OCCLUDED=1  # hidden just now; the box is a prediction
uint8 LOST=2      # still sought; the box is where it was last expected

string id
string class_id                # from the detector; empty if it gave none
uint8 state
float32 confidence             # 0..1
vision_msgs/BoundingBox2D box  # pixels
float32 velocity_x             # pixels/s, to the right
float32 velocity_y             # pixels/s, downwards
float32 age                    # s since the track started
float32 unseen                 # s since the object was last seen

# The direction of the box's centre from the optical axis. Needs camera_info.
# For a lost track, the direction in which it was lost.
bool has_bearing
float32 azimuth    # rad, positive to the left, like a robot's yaw
float32 elevation  # rad, positive upwards

# In the image's optical frame: x right, y down, z forward. Needs camera_info, and aligned depth
# or on_floor.
bool has_position
geometry_msgs/Point position    # m
bool has_velocity
geometry_msgs/Vector3 velocity  # m/s, relative to target_frame, or without one to the camera
