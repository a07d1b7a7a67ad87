# Field for field as in upstream vision_msgs, so that the two interoperate.
uint16 class_id
string class_name
