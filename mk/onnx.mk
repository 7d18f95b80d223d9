# ONNX models beside ONNX Runtime. Gathering the benchmark's models takes about 8 GB of tools.
ONNX_VENV ?= build/venv/onnx
ONNX_FETCH_VENV ?= build/venv/onnx-fetch
ONNX_MODELS ?= build/bench/onnx
ONNX_READY = $(addsuffix /ready,$(filter build/%,$(ONNX_VENV)))
ONNX_PYTHON = ORT_DISABLE_TELEMETRY=1 PYTHONPATH=$(abspath $(PYTHON_DIR)) $(ONNX_VENV)/bin/python -B

build/venv/onnx/ready: tests/onnx/requirements.txt
build/venv/onnx-fetch/ready: bench/onnx/requirements.txt

build/bench/onnx/ready: bench/onnx/fetch.py | $(addsuffix /ready,$(filter build/%,$(ONNX_FETCH_VENV)))
	ORT_DISABLE_TELEMETRY=1 $(ONNX_FETCH_VENV)/bin/python -m bench.onnx.fetch $(@D)
	@touch $@

.PHONY: test-onnx onnx-seeds bench-onnx
test-onnx: python $(ONNX_READY) ## Run the onnx package's node tests, and compare with ONNX Runtime
	$(ONNX_PYTHON) -m unittest discover -s tests/onnx

onnx-seeds: $(ONNX_READY) ## Give `make fuzz` a seed for each ONNX operator
	$(ONNX_PYTHON) tests/onnx/cases.py build/libfuzzer/fuzz/seeds/onnx

bench-onnx: python $(ONNX_READY) $(addsuffix /ready,$(filter build/%,$(ONNX_MODELS)))
bench-onnx: ## Race ONNX Runtime on published ONNX models; takes MODELS, THREADS and BACKEND
	@$(ONNX_PYTHON) -m bench.onnx.race $(patsubst %,'%',$(MODELS)) \
		--folders $(ONNX_MODELS) $(PUBLISHED)/../field \
		$(if $(THREADS),--threads $(THREADS)) $(addprefix --backend=,$(BACKEND))
