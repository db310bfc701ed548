PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

# The chapter on the AP corpus runs only where TMLIB_DATA holds it.
NEEDS_AP := $(if $(wildcard $(TMLIB_DATA)/ap),,chapters/12-case-study-ap.ipynb)
CHAPTERS ?= $(filter-out $(NEEDS_AP),$(sort $(wildcard chapters/*.ipynb)))

NOTEBOOKS ?= notebooks
CHROMIUM ?= $(shell command -v chromium || command -v chromium-browser || command -v google-chrome)
MATHJAX := mathjax@4.1.3

# Each core runs one file at a time. With every core busy, idle BLAS threads would only spin.
JOBS ?= logical
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(JOBS) --maxprocesses 8 \
	--dist loadfile --no-loadscope-reorder

# Use the venv's own kernel, even if the user has installed another called python3.
export JUPYTER_PREFER_ENV_PATH := 1
unexport JUPYTER_PATH

.PHONY: lab pdf assignments grade book site test quick lint outputs picture

# book runs every chapter; site shows their stored outputs and takes seconds.
site: export BOOK_OUTPUTS := stored
book site: $(INSTALLED)
	rm -rf _build/html
	$(BIN)/jupyter-book build . --all --warningiserror --keep-going
	@echo "Open file://$(CURDIR)/_build/html/index.html"

lab: $(INSTALLED) $(NOTEBOOKS)
	$(BIN)/python -m jupyterlab $(NOTEBOOKS) $(OPTIONS)

# The reader's copies are made once and never overwritten. Trust lets the interactive figures run.
$(NOTEBOOKS): | $(INSTALLED)
	$(BIN)/python _ext/plain_notebooks.py $@
	$(BIN)/jupyter-trust $@/*.ipynb

pdf: site
	$(if $(CHROMIUM),,$(error Install Chromium, or name it: make pdf CHROMIUM=path))
	npm install --no-audit --prefix _build/$(MATHJAX) $(MATHJAX)
	$(BIN)/python _ext/print_book.py _build/html _build/$(MATHJAX)/node_modules/mathjax \
		_build/topic-models.pdf "$(CHROMIUM)"
	@echo "Open $(CURDIR)/_build/topic-models.pdf"

# nbval runs each chapter and compares its outputs with the stored ones, which the site shows.
# The chapters are long and come first, so that short files fill whichever core is free at the end.
test: site
	$(PYTEST) --nbval --nbval-current-env chapters tests $(OPTIONS)

# The library alone, without the tests marked slow.
quick: $(INSTALLED)
	$(PYTEST) -m "not slow" $(addprefix --ignore=tests/,assignments book distributed) $(OPTIONS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For one chapter: make outputs CHAPTERS=chapters/07-collapsed-gibbs.ipynb
outputs: $(INSTALLED)
	$(BIN)/python _ext/store_outputs.py $(CHAPTERS)

picture: $(INSTALLED)
	$(BIN)/python _ext/front_picture.py chapters/front-picture.svg

assignments: $(INSTALLED)
	$(BIN)/python -m assignments release

# This runs the students' code: make grade SUBMISSIONS=folder [OPTIONS="--roster class.csv"]
grade: $(INSTALLED)
	$(if $(SUBMISSIONS),,$(error Name the folder: make grade SUBMISSIONS=folder))
	$(BIN)/python -m assignments grade "$(SUBMISSIONS)" $(OPTIONS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(INSTALLED): pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install -r requirements.txt
	$(BIN)/python -m pip install --no-deps pyldavis  # it asks for gensim, which does not build
	touch $@
