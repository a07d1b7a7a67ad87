# Connected pixels of one class.

uint16 id                         # As in the mask. Several regions may share it.
string name
sensor_msgs/RegionOfInterest box  # In pixels of the mask.
uint32 area                       # In pixels of the mask.
float32 confidence                # From 0 to 1: the mean over those pixels.

bool has_position                 # Whether there was depth. If not, the next two are zero.
geometry_msgs/Point centre        # Of the visible surface, in metres in the camera's optical frame.
geometry_msgs/Vector3 extent      # Its size along that frame's axes.
