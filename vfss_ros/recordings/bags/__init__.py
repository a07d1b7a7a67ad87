"""ROS 1 and ROS 2 bags, also as a crash leaves them."""
