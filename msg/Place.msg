# A position in the map frame.

string name      # one of the scenario's `places`; if given, x and y must be left at zero
float64 x        # metres
float64 y
float64[<=1] yaw # radians; empty if any heading will do
