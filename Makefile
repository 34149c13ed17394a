PYTHON ?= python3
PROFILE ?= quick
ONLY ?=
QUICK ?=
# In an environment that has the packages already: make book VENV=$CONDA_PREFIX
VENV ?= .venv
BIN := $(VENV)/bin
# A target needs $(WITH)NAME for each extra of pyproject.toml that it uses.
WITH := $(VENV)/.with-
SAMPLE := $(if $(QUICK),-m "not exhaustive")

.PHONY: book verify lab course students data test standalone grading browse lint install clean

book: $(WITH)book
	$(BIN)/python book/build.py --profile $(PROFILE) $(ONLY)

verify: $(WITH)book
	$(BIN)/python book/verify.py $(if $(QUICK),--quick) $(ONLY)

lab: $(WITH)book $(WITH)lab
	$(BIN)/jupyter-lab notebooks

course: $(WITH)book $(WITH)course
	$(BIN)/python book/build_course.py

students: $(WITH)book $(WITH)course
	$(BIN)/python book/students.py

data: $(WITH)data
	$(BIN)/python -m edalib.study.data

test: $(WITH)book $(WITH)course $(WITH)test
	$(BIN)/python -m pytest -q -n auto

standalone: $(WITH)book $(WITH)course $(WITH)test
	$(BIN)/python -m pytest -q -n auto tests/standalone.py $(SAMPLE)

grading: $(WITH)book $(WITH)course $(WITH)test
	$(BIN)/python -m pytest -q -n auto tests/course/grading.py $(SAMPLE)

browse: $(WITH)browse
	$(BIN)/python -m pytest -q -n auto tests/browser.py tests/course/browser.py

lint: $(WITH)lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(WITH)book $(WITH)course $(WITH)test $(WITH)browse $(WITH)lint

$(WITH)%: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt -e '.[$*]'
	touch $@

$(BIN)/uv:
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

clean:
	rm -rf _build book/chapters book/algorithms book/api book/_generated
