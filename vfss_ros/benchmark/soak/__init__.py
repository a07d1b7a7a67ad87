"""The long run of `vfss soak`."""
