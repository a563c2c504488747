"""Nodes, message conversion and drivers: the only importer of rclpy."""
