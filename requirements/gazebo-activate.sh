# Activates the Gazebo environment, whichever conda tool made it. `make` copies it there.
CONDA_PREFIX="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"
export CONDA_PREFIX AMENT_PREFIX_PATH="$CONDA_PREFIX" PATH="$CONDA_PREFIX/bin:$PATH"
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script"; done
