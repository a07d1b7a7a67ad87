"""Which ground is free: by its looks, its height and the robot's own floor."""
