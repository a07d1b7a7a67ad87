RUN := scripts/run
ISOLATED := $(RUN) scripts/isolated

.PHONY: demo test lint models docs

demo: models  # Play a sample through the node, print the names and save an overlay.
	$(ISOLATED) python -m vfss_ros.ros.demo out/demo.jpg

test: models  # ARGS go to pytest.
	$(ISOLATED) pytest $(ARGS)

lint:
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports --no-cache --no-logo

models:  # Download and compile the default models, once.
	$(RUN) vfss prepare

docs:  # Rewrite the parameter table and the parameter file from the declarations.
	$(RUN) python scripts/render_parameters.py
