PUBLISHED ?= ../shared/models
FIELD ?= ../shared/field
GENERATED ?= build/bench/models
BENCH_VENV ?= build/venv/bench

build/venv/bench/ready: bench/requirements.txt
build/venv/models/ready: bench/requirements-models.txt

build/bench/models/ready: bench/make_models.py bench/yolo.py | build/venv/models/ready
	build/venv/models/bin/python -m bench.make_models $(@D)
	@touch $@

$(BUILD)/bench/peak: $(call objects,bench/peak.c)
	@mkdir -p $(@D)
	$(LINK) $^ -o $@
programs: $(BUILD)/bench/peak

# Only what lies in build/ is made here, and TensorFlow is fetched only if its models are wanted.
BENCH_NEEDS := $(BENCH_VENV) $(if $(if $(MODELS),$(findstring generated/,$(MODELS)),all),$(GENERATED))

.PHONY: bench
bench: python $(BUILD)/bench/peak $(addsuffix /ready,$(filter build/%,$(BENCH_NEEDS)))
bench: ## Race LiteRT and OpenVINO; takes MODELS, THREADS, PEERS, SET and QUICK=1
	@PYTHONPATH=$(PYTHON_DIR) \
	$(BENCH_VENV)/bin/python -m bench.race $(patsubst %,'%',$(MODELS)) --build $(BUILD) \
		--published $(PUBLISHED) --generated $(GENERATED) --field $(FIELD) $(addprefix --set=,$(SET)) \
		$(if $(THREADS),--threads $(THREADS)) $(if $(PEERS),--peers $(PEERS)) $(if $(QUICK),--quick)

$(BUILD)/bench/branches: $(call objects,bench/branches.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $< -L$(BUILD)/lib -lplait -Wl,-rpath,'$$ORIGIN/../lib' -o $@
programs: $(BUILD)/bench/branches

.PHONY: bench-placement
bench-placement: python $(addsuffix /ready,$(filter build/%,$(BENCH_VENV) $(if $(MODELS),,$(GENERATED))))
bench-placement: ## Judge the default and tuned placements; takes MODELS and BUDGET
	@PYTHONPATH=$(PYTHON_DIR) $(BENCH_VENV)/bin/python -m bench.placement \
		$(or $(MODELS),$(PUBLISHED) $(GENERATED)) $(addprefix --budget=,$(BUDGET))

.PHONY: bench-branches
bench-branches: all $(BUILD)/bench/branches ## Time two branches on the CPU and a GPU at once
	@$(BUILD)/bench/branches
