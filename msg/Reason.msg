# One signed part of a decision's margin.

string name       # an explicit term, or "learned." and an input of the network
float64 relevance # seconds of waiting; positive speaks for the choice
