"""The only code that imports ROS: a thin node around the pipeline, and conversions."""
