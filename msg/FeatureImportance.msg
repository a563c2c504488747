# How much the policy's output changes when an input is masked, over the whole fleet.

string[] features
float64[] importance    # the most important is 1
float64 mean_neighbors  # subscriptions per robot
