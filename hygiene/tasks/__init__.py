"""What the commands other than replay and coffee do."""
