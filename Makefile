PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
OTTER := .venv/otter
CHAPTERS := book/foundations book/fairnorm book/degfair book/beyond book/reference

.PHONY: book test quick lint unit chapters site colab course grade data address execute clean

book: $(READY)  ## build the HTML, with warnings as errors
	$(BIN)/jupyter-book build . --warningiserror --keep-going --all --quiet
	test -s _build/html/book/index.html

test: lint unit chapters site  ## everything

quick: lint  ## for daily use
	$(BIN)/pytest -q -m "not slow and not site and not data and not colab"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

unit: $(OTTER)
	$(BIN)/pytest -q -m "not site and not colab"

chapters: $(READY)  ## rerun every notebook, and compare its checked outputs
	$(BIN)/pytest -q --nbval-lax --nbval-current-env $(CHAPTERS)

site: book
	$(BIN)/pytest -q -m site

colab: $(READY)  ## run notebooks as Colab would, from the network; ONLY="-k quick" takes two
	$(BIN)/pytest -q -m colab $(ONLY)

course: $(OTTER)  ## student notebooks, solutions and Gradescope archives, in _build/course
	$(BIN)/python tools/course.py build $(ARGS)

grade: $(OTTER)  ## make grade ARGS="submissions --assignment 1 --csv marks.csv"
	$(BIN)/python tools/course.py grade $(ARGS)

data: $(READY)  ## download every graph into the cache
	$(BIN)/python -c "import fairbook; [fairbook.load(name) for name in fairbook.data.DATASETS]"

address: $(READY)  ## after setting `repository` in pyproject.toml
	$(BIN)/python tools/address.py

execute: $(READY)  ## store fresh outputs: make execute NOTEBOOK=book/fairnorm/04-m-norm.ipynb
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter execute --inplace $(NOTEBOOK)
	$(BIN)/python tools/cover.py

clean:
	rm -rf _build build dist

$(OTTER): $(READY)
	$(BIN)/python -m pip install --quiet -c requirements.txt otter-grader==7.0.0
	touch $@

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e .
	touch $@
