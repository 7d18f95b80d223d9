# Each tests/fuzz/NAME_fuzz.c is a libFuzzer target, built with clang under ASan and UBSan. It starts
# from what tests/fuzz/seeds.c writes to seeds/NAME/. A part may add objects and TEST_LIBS to
# $(BUILD)/fuzz/NAME_fuzz.

FUZZERS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 15
FUZZ_FLAGS ?= -seed=1
FUZZ_DIR := $(BUILD)/fuzz

$(FUZZ_DIR)/%_fuzz: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(BUILD)/obj/tests/fuzz/fuzz.o $(CORE_OBJECTS)
	@mkdir -p $(@D)
	@ln -sfnr $(PLUGIN_DIR) $(@D)/plait
	$(LINK) -fsanitize=fuzzer $^ $(TEST_LIBS) $(CORE_LIBS) -o $@

$(FUZZ_DIR)/graph_fuzz: $(call objects,tests/fuzz/mutation.c \
	$(filter-out kit/tools/%,$(call sources,kit)))

$(FUZZ_DIR)/damage: $(call objects,tests/fuzz/damage.c tests/fuzz/fuzz.c) $(CORE_OBJECTS)
	@mkdir -p $(@D)
	@ln -sfnr $(PLUGIN_DIR) $(@D)/plait
	$(LINK) $^ $(CORE_LIBS) -o $@

$(FUZZ_DIR)/write-seeds: $(call objects,tests/fuzz/seeds.c tests/support/flat.c \
	tests/support/onnx_file.c)
	@mkdir -p $(@D)
	$(LINK) $^ -lprotobuf-nanopb -o $@

.PHONY: fuzz fuzz-seeds
fuzz-seeds: $(FUZZ_DIR)/write-seeds
	@mkdir -p $(addprefix $(FUZZ_DIR)/seeds/,$(sort $(FUZZERS) manifest model onnx settings))
	cd $(FUZZ_DIR)/seeds && ../write-seeds
	cp config/*.ini $(FUZZ_DIR)/seeds/settings

fuzz-%: $(FUZZ_DIR)/%_fuzz cpu-plugins fuzz-seeds
	@mkdir -p $(FUZZ_DIR)/corpus/$*
	cd $(FUZZ_DIR) && ./$*_fuzz -max_total_time=$(FUZZ_SECONDS) -timeout=30 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$*- $(FUZZ_FLAGS) corpus/$* seeds/$*

fuzz: ## Run each fuzzer for FUZZ_SECONDS; FUZZERS=NAME picks some
	$(MAKE) CC=clang BUILD=build/libfuzzer SANITIZE=address,undefined \
		CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link' $(FUZZERS:%=fuzz-%)

DAMAGE_COPIES ?= 100000
DAMAGE_FIRST ?= 0
DAMAGE_MODELS ?= examples/shapes/model.tflite

.PHONY: damage damage-here
damage-here: $(FUZZ_DIR)/damage cpu-plugins
	cd $(FUZZ_DIR) && ./damage $(DAMAGE_COPIES) $(DAMAGE_FIRST) $(abspath $(wildcard $(DAMAGE_MODELS)))

damage: ## Run DAMAGE_COPIES damaged copies of DAMAGE_MODELS under ASan and UBSan
	$(MAKE) SANITIZE=address,undefined damage-here
