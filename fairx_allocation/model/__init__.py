"""Robots, tasks, floors and the scenario files that describe them."""
