"""Model files, devices and compilation."""
