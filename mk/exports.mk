# PyTorch models, exported with their published weights. The tools take about 8 GB.
EXPORTS ?= build/bench/exports
ZOO ?= build/bench/zoo
EXPORT_VENV ?= build/venv/exports

build/venv/exports/ready: bench/exports/requirements.txt

.PHONY: exports bench-exports
exports: $(addsuffix /ready,$(filter build/%,$(EXPORT_VENV))) ## Export five PyTorch models from Hugging Face
	$(EXPORT_VENV)/bin/python -m bench.exports.export $(EXPORTS)

bench-exports: python $(addsuffix /ready,$(filter build/%,$(BENCH_VENV)))
bench-exports: ## Check and time them beside LiteRT; takes MODELS and THREADS
	@PYTHONPATH=$(PYTHON_DIR) $(BENCH_VENV)/bin/python -m bench.exports.race $(EXPORTS) \
		$(patsubst %,'%',$(MODELS)) $(if $(THREADS),--threads $(THREADS))

.PHONY: zoo bench-zoo
zoo: $(addsuffix /ready,$(filter build/%,$(EXPORT_VENV))) ## Export 35 small architectures in four forms
	$(EXPORT_VENV)/bin/python -m bench.zoo.from_torch $(ZOO)
	$(EXPORT_VENV)/bin/python -m bench.zoo.from_keras $(ZOO)

bench-zoo: python $(addsuffix /ready,$(filter build/%,$(BENCH_VENV)))
bench-zoo: ## Compare every .tflite file below ZOO with LiteRT; takes THREADS
	@PYTHONPATH=$(PYTHON_DIR) $(BENCH_VENV)/bin/python -m bench.zoo.compare $(ZOO) \
		$(if $(THREADS),--threads $(THREADS))
