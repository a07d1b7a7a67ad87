"""RGB arrays, and what can be told of one without a network."""
