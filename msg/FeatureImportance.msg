# How much the policy's output changes when an input is masked, over the whole fleet.

string[] features
float64[] importance    # the most important of a setting is 1; 0 for settings not in play
float64[] slots         # of the nearest neighbour, the second nearest, ..., on the same scale
float64 mean_neighbors  # subscriptions per robot
