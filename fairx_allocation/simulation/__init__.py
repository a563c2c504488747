"""The event simulator, its figures, and the motion of simulated swarms."""
