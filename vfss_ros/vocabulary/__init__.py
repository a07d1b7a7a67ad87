"""The ids that names have, and the file that keeps them."""
