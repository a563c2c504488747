# For machines without ROS: each target makes .venv with ROS 2 as wheels, and builds.
SHELL := bash
PYTHON ?= python3
VENV := .venv
ACTIVATE := . $(VENV)/bin/activate
SOURCED := $(ACTIVATE) && . install/setup.bash

.PHONY: demo test build lint clean

demo: build
	@$(SOURCED) && exec fairx up

test: build
	@$(SOURCED) && colcon test --event-handlers console_direct+ --return-code-on-test-failure
	@$(SOURCED) && colcon test-result --verbose

build: $(VENV)/ros.installed
	@echo "Building (about a minute the first time)..."
	@$(ACTIVATE) && colcon build --cmake-args -Wno-dev -DPython3_EXECUTABLE="$$VIRTUAL_ENV/bin/python"

lint: $(VENV)/ros.installed $(VENV)/lint.installed
	$(ACTIVATE) && ruff check . && ruff format --check . && mypy && lint-imports

clean:
	rm -rf build install log

$(VENV)/COLCON_IGNORE:
	$(PYTHON) -m venv $(VENV)
	@echo 'export AMENT_PREFIX_PATH="$$VIRTUAL_ENV$${AMENT_PREFIX_PATH:+:$$AMENT_PREFIX_PATH}"' >> $(VENV)/bin/activate
	@touch $@

$(VENV)/%.installed: requirements/%.txt $(VENV)/COLCON_IGNORE
	@echo "Installing $< into $(VENV)..."
	@$(VENV)/bin/pip install --quiet --quiet --disable-pip-version-check -r $<
	@touch $@
