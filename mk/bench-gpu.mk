GPU_PYTHON ?= build/venv/gpu/bin/python

build/venv/gpu/ready: bench/requirements-gpu.txt

.PHONY: bench-gpu
bench-gpu: python $(if $(filter build/%,$(GPU_PYTHON)),build/venv/gpu/ready)
bench-gpu: ## Race PyTorch and cuDNN on an NVIDIA GPU; takes TUNE, BATCHES, PRECISION, SET, PROFILE=1
	@PYTHONPATH=$(PYTHON_DIR) $(GPU_PYTHON) -m bench.gpu $(addprefix --set=,$(SET)) \
		$(addprefix --tune=,$(TUNE)) $(addprefix --precisions=,$(PRECISION)) \
		$(if $(BATCHES),--batches $(BATCHES)) $(if $(PROFILE),--profile)
