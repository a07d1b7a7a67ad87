"""Frames in order: slow keyframes find the names, and every frame gets a mask."""
