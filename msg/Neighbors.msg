# Whose features a robot should subscribe to. Latched on <robot>/neighbors.

string[<=8] robots
