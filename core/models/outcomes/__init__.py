"""What a target is, and how predictions of it are measured."""
