# How evenly work is shared, with past work fading by the half-life.

string measure
float64 jain      # of the least even group: 1 is even, 1/n means that one robot did it all
float64 threshold
float64 price     # what the controller charges for being above one's share
string[] robots
float64[] shares  # what each has had, over its fair share

# Means over each robot's last 50 or so assignments, as in Explanation; NaN before its first.
float64[] explainability
float64[] effective_reasons
float64[] decisiveness
