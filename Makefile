RUN := scripts/run
ISOLATED := $(RUN) scripts/isolated
PEERS := .venv/peers

QUICK := $(addprefix test/,evaluation images recordings spatial streaming vocabulary \
  cli/test_main.py cli/test_segment.py lexicon/test_entries.py lexicon/test_nouns.py \
  lexicon/test_phrases.py test_decoding.py test_docs.py test_files.py test_overlay.py \
  test_palette.py test_plugins.py)

.PHONY: demo test quick lint bounds models docs peers benchmark

demo: models  # Play a sample through the node, print the names and save an overlay.
	$(ISOLATED) python -m vfss_ros.ros.testing.demo out/demo.jpg

test: models  # ARGS go to pytest. The tests have no network, so their models are fetched first.
	$(RUN) python scripts/fetch_test_models.py
	$(ISOLATED) pytest --numprocesses 3 --dist loadfile $(ARGS)

quick:  # The tests that need no model and start no node, in under a minute.
	$(ISOLATED) pytest --numprocesses 2 -m "not models" $(QUICK) $(ARGS)

benchmark: models  # ARGS go to `vfss benchmark`. The peers take part once `make peers` has run.
	$(ISOLATED) vfss benchmark --out out $(addprefix --peers=,$(wildcard $(PEERS)/bin/python)) $(ARGS)

peers:  # Install YOLOE and CLIPSeg in an environment of their own.
	python3 -m venv $(PEERS)
	PATH="$(CURDIR)/$(PEERS)/bin:$$PATH" scripts/install --requirement scripts/peers/requirements.txt

lint:
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports --no-cache --no-logo

bounds:  # Check that each version bound but torch's, a large download, can be met on Python 3.10.
	grep -oP '(?<=")[\w-]+[>=]=[\w.]+' pyproject.toml | grep -v '^torch>' | \
	  xargs $(RUN) pip download --quiet --no-deps --only-binary :all: --python-version 3.10 --dest .venv/bounds

models:  # Download and compile the default models, once.
	$(RUN) vfss prepare

docs:  # Rewrite the parameter table and the parameter file from the declarations.
	$(RUN) python scripts/render_parameters.py
