# For machines without ROS: each target makes an environment with ROS 2 as wheels, and builds.
SHELL := bash
PYTHON ?= python3
ACTIVATE := . .venv/bin/activate
SOURCED := $(ACTIVATE) && . install/setup.bash
BUILD = colcon build --cmake-args -Wno-dev -DPython3_EXECUTABLE="$$(command -v python)"
# Fills numba's cache for the installed copy, which the first run would otherwise do.
COMPILE = cd / && python -c "from fairx_allocation.policy import compiler; compiler.load()"

# Gazebo's Python bindings come from conda-forge, so it has an environment and a build of its own.
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
GAZEBO := $(CURDIR)/.venv-gazebo
GAZEBO_ACTIVATE := . "$(GAZEBO)/activate"
GAZEBO_SOURCED := $(GAZEBO_ACTIVATE) && . .venv-gazebo/install/setup.bash

.PHONY: demo test test-train test-page test-install build gazebo test-gazebo build-gazebo lint clean

demo: build
	@$(SOURCED) && exec fairx up --out runs/demo

test: build .venv/doubles.built
	@$(SOURCED) && . .venv/doubles/local_setup.bash && colcon test --event-handlers console_direct+ --return-code-on-test-failure
	@$(SOURCED) && colcon test-result --test-result-base build/fairx_allocation --verbose

test-train: .venv/ros.installed .venv/train.installed
	@$(ACTIVATE) && PYTHONPATH=. pytest test/train

test-page: build .venv/page.installed
	@$(SOURCED) && pytest test/page

test-install: .venv/ros.installed
	@$(ACTIVATE) && PYTHONPATH=. pytest test/install

build: .venv/ros.installed
	@echo "Building (about a minute the first time)..."
	@$(ACTIVATE) && $(BUILD)
	@$(SOURCED) && $(COMPILE)

gazebo: build-gazebo
	@$(GAZEBO_SOURCED) && exec fairx up --simulator gazebo $(ARGS)

test-gazebo: build-gazebo
	@$(GAZEBO_SOURCED) && pytest test/gazebo

build-gazebo: .venv-gazebo/ros.installed
	@$(GAZEBO_ACTIVATE) && $(BUILD) --build-base .venv-gazebo/build --install-base .venv-gazebo/install
	@$(GAZEBO_SOURCED) && $(COMPILE)

lint: .venv/ros.installed .venv/train.installed .venv/lint.installed
	$(ACTIVATE) && ruff check . && ruff format --check . && mypy && lint-imports

clean:
	rm -rf build install log .venv-gazebo/build .venv-gazebo/install

.venv/COLCON_IGNORE:
	$(PYTHON) -m venv .venv
	@echo 'export AMENT_PREFIX_PATH="$$VIRTUAL_ENV"' >> .venv/bin/activate
	@touch .venv/local_setup.{sh,bash} $@

# Nav2's and the Create 3's interfaces are not among the wheels; the tests have their own copies.
.venv/doubles.built: .venv/ros.installed $(wildcard test/doubles/*_msgs/*/*.*)
	@$(ACTIVATE) && $(BUILD) --base-paths test/doubles/*_msgs --merge-install \
		--build-base .venv/doubles-build --install-base .venv/doubles
	@touch $@

.venv/ros.installed .venv-gazebo/ros.installed: requirements/core.txt $(wildcard requirements/ros-*.txt)

.venv/%.installed: requirements/%.txt .venv/COLCON_IGNORE
	@echo "Installing $< into .venv..."
	@.venv/bin/pip install --quiet --quiet --disable-pip-version-check -r $<
	@touch $@

.venv-gazebo/COLCON_IGNORE: requirements/gazebo.txt
	@test -n "$(CONDA)" || { echo "Install micromamba, mamba or conda: Gazebo comes from conda-forge."; exit 1; }
	@echo "Installing Gazebo into .venv-gazebo (about 4 GB)..."
	@rm -rf .venv-gazebo
	@"$(CONDA)" create --yes --quiet --prefix "$(GAZEBO)" --override-channels -c conda-forge --file $< > /dev/null
	@cp requirements/gazebo-activate.sh .venv-gazebo/activate
	@touch .venv-gazebo/local_setup.{sh,bash} $@

.venv-gazebo/ros.installed: requirements/ros.txt .venv-gazebo/COLCON_IGNORE
	@.venv-gazebo/bin/pip install --quiet --quiet --disable-pip-version-check -r $<
	@touch $@
