"""Driving the node from another process, for the demo, the benchmark and the tests."""
