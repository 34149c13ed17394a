# `make` reruns every benchmark. Each peer lives in an environment of its own, under .peers.
BIN := ../.venv/bin
EDALIB_PEERS ?= .peers
SCRIPTS ?= $(filter-out timing.py,$(wildcard *.py))

current := pateda==0.3.0 perm-pateda==0.2.1 modcma==1.2.0 cma==4.6.0 pypop7==0.0.82 evosax==0.3.2 mlrose-ky==1.1.6
edaspy := EDAspy==1.1.4 'numpy<2' pgmpy==0.1.19 'setuptools<80'
nevergrad := nevergrad==1.0.12 'numpy<2.4' ioh minionpy==1.9.1
# Version 0.3.0 of this library.
release := 'edalib @ git+file://$(abspath ..)@3ec18e4' ioh minionpy==1.9.1
gomea := gomea==1.1.0
samplers := -e '..[book]' pygmo==2.20.0 torch==2.13.0
# EDAspy needs Python 3.10, which uv downloads unless it is on the path.
python = $(if $(filter edaspy,$*),3.10,$(BIN)/python)

.PHONY: all peers progress

all: peers
	for script in $(SCRIPTS); do $(BIN)/python $$script || exit; done

peers: $(patsubst %,$(EDALIB_PEERS)/%/.installed,current edaspy gomea nevergrad release)

# The progress of the peers in two of the book's chapters. It takes a quarter of an hour.
progress:
	$(BIN)/uv venv --allow-existing --python $(python) $(EDALIB_PEERS)/samplers
	$(BIN)/uv pip install --python $(EDALIB_PEERS)/samplers $(samplers)
	$(EDALIB_PEERS)/samplers/bin/python peers/samplers.py

# The other peers run without PyTorch, which weighs gigabytes.
$(EDALIB_PEERS)/%/.installed:
	$(BIN)/uv venv --allow-existing --python $(python) $(@D)
	echo torch | $(BIN)/uv pip install --python $(@D) --excludes /dev/stdin $($*)
	touch $@
