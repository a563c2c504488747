"""Why a robot was chosen, and which neighbours matter."""
