# Whose features a robot should subscribe to. Latched on <robot>/neighbors.

string[<=32] robots # it reports the nearest 8 of them
