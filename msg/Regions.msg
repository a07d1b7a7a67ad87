# The regions of one frame, largest first.

std_msgs/Header header  # Of the frame.
Region[] regions
