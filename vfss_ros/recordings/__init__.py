"""Photos, videos and bags in, and results out, with no ROS installed."""
