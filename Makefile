PYTHON ?= python3
PROFILE ?= quick
ONLY ?=
QUICK ?=
# In an environment that has the packages already: make book VENV=$CONDA_PREFIX
VENV ?= .venv
BIN := $(VENV)/bin
# A target needs $(WITH)NAME for each extra of pyproject.toml that it uses.
WITH := $(VENV)/.with-

.PHONY: book verify lab students data test standalone browse lint install clean

book: $(WITH)book
	$(BIN)/python book/build.py --profile $(PROFILE) $(ONLY)

verify: $(WITH)book
	$(BIN)/python book/verify.py $(if $(QUICK),--quick) $(ONLY)

lab: $(WITH)book $(WITH)lab
	$(BIN)/jupyter-lab notebooks

students: $(WITH)students
	$(BIN)/python book/students.py

data: $(WITH)data
	$(BIN)/python -m edalib.study.data

test: $(WITH)book $(WITH)test
	$(BIN)/python -m pytest -q -n auto

standalone: $(WITH)book $(WITH)test
	$(BIN)/python -m pytest -q -n auto tests/standalone.py $(if $(QUICK),-k "not leaves_nothing")

browse: $(WITH)browse
	$(BIN)/python -m pytest -q -n auto tests/browser.py

lint: $(WITH)lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(WITH)book $(WITH)test $(WITH)browse $(WITH)lint

$(WITH)%: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt -e '.[$*]'
	touch $@

# The students' copies need no part of the package.
$(WITH)students: constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt nbformat
	touch $@

$(BIN)/uv:
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

clean:
	rm -rf _build book/chapters book/algorithms book/api book/_generated
