# docs/mobile-gpus.md describes this benchmark. It needs an x86-64 host, and `make deps CROSS=aarch64
# OPENCL=1` for Mali.
MESA_STORE ?= build/mesa
MESA := bench/mobile_gpu/mesa.sh $(MESA_STORE)
MOBILE_GPU := $(BUILD)/bench/mobile_gpu

# They share a folder for their downloads, so they take turns.
$(MESA_STORE)/%/ready:
	mkdir -p $(MESA_STORE) && flock $(MESA_STORE) $(MESA) fetch $*
	@touch $@

$(MOBILE_GPU)/compile: $(call objects,bench/mobile_gpu/compile.c)
	@mkdir -p $(@D)
	$(LINK) $^ -rdynamic -lOpenCL -o $@

$(MOBILE_GPU)/stand_in.so: $(call objects,bench/mobile_gpu/stand_in.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -o $@

ifeq ($(HAS_OPENCL),yes)
programs: $(MOBILE_GPU)/compile $(MOBILE_GPU)/stand_in.so
endif

.PHONY: bench-mobile-gpu
bench-mobile-gpu: $(BUILD)/bin/plait $(PLUGIN_DIR)/acl_cl.so $(PLUGIN_DIR)/reference.so \
	$(MOBILE_GPU)/compile $(MOBILE_GPU)/stand_in.so $(MESA_STORE)/amd64/ready $(MESA_STORE)/arm64/ready
bench-mobile-gpu: ## Compile acl_cl's kernels for Mali and Adreno; takes MODELS, DEVICES, PRECISIONS and SET
	@$(MAKE) CROSS=aarch64 build/aarch64/bench/mobile_gpu/compile
	@python3 -B -m bench.mobile_gpu.survey \
		$(or $(MODELS),$(dir $(wildcard $(PUBLISHED)/*/model.*))) --store $(MESA_STORE) \
		--plait $(BUILD)/bin/plait --stand-in $(MOBILE_GPU)/stand_in.so \
		--compiler $(MOBILE_GPU)/compile --arm-compiler build/aarch64/bench/mobile_gpu/compile \
		$(if $(DEVICES),--devices $(DEVICES)) $(if $(PRECISIONS),--precisions $(PRECISIONS)) \
		$(addprefix --set=,$(SET))
