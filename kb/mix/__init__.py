"""What a mix and a result mean: the checked type, the arithmetic, and the closed categories."""
