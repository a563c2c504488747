"""The two state machines: the allocator's task book and a robot's execution."""
