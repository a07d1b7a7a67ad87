# A remote tagger's last answer. It is repeated once a second, which shows that the link is up.

std_msgs/Header header  # Of the keyframe that it answers.
Tag[] tags
string error            # Why there are none, or "".
bool thinking           # Whether the tagger is at work on a later keyframe.
