"""Torch modules. A robot with compiled models on disk never imports them."""
