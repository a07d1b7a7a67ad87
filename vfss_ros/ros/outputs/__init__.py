"""What the node publishes. Each file has one group of topics."""
