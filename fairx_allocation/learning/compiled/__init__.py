"""The event simulator and the scored policy, compiled for training.

It covers open floors without batteries, deadlines, priorities or dependencies. Terms, inputs and
prices come from the `policy` layer's own functions; the loops around them are written here, and
`test/train/test_compiled.py` holds whole runs equal to the event simulator's.
"""
