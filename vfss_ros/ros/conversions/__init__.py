"""Arrays, names and regions as messages, and back."""
