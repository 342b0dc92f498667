"""Coffee debt: findings become beans, and beans become rates."""
