# A name, and the id under which it appears in masks.

uint16 id                           # From 1 to 65534. In a mask, 0 is unlabelled.
string name                         # An everyday name, such as "dog".
string fine_name                    # A finer one from the latest sighting, such as "husky", or "".
float32 score                       # From 0 to 1: how sure the latest sighting was.
bool active                         # Whether the segmenter is looking for it now.
std_msgs/ColorRGBA color            # As in the overlay. It depends on the name alone.
builtin_interfaces/Time first_seen  # Stamps of camera frames.
builtin_interfaces/Time last_seen
