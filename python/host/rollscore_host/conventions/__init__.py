"""How each trainer calls a reward function, and reads what it returns."""
