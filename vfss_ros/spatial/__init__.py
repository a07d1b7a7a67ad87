"""Masks for planners: regions, points in space, and a few fixed groups. Free of ROS."""
