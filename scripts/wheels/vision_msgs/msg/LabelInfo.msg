# Field for field as in upstream vision_msgs, so that the two interoperate.
std_msgs/Header header
vision_msgs/VisionClass[] class_map
float32 threshold
