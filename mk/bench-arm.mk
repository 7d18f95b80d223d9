# docs/neon.md describes this benchmark. It needs an x86-64 host with Debian 12's qemu-user.
ARM_STORE ?= build/bench/arm
ARM_BUILD ?= build/aarch64
ARM_FOLDERS ?= $(PUBLISHED) $(FIELD) $(GENERATED) $(ZOO)
ARM_MODEL_OBJECTS := $(call objects,$(patsubst %,bench/arm/%.c,caches cores instruction pipeline replay))
ARM_PYTHON_PACKAGES := python3.11-minimal libpython3.11-minimal libpython3.11-stdlib libexpat1 \
	libffi8 libssl3 libstdc++6 zlib1g

$(BUILD)/tests/bench/arm_model_test: $(ARM_MODEL_OBJECTS)

$(BUILD)/bench/arm/trace.so: $(call objects,bench/arm/trace.c) $(ARM_MODEL_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -lLLVM-19 -o $@

$(BUILD)/bench/arm/run_plait: $(call objects,bench/arm/run_plait.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $< -L$(BUILD)/lib -lplait -o $@
programs: $(call objects,bench/arm/trace.c bench/arm/run_plait.c)

# Python and LiteRT for aarch64, unpacked and not installed.
$(ARM_STORE)/guest/ready:
	mkdir -p $(@D)
	cd $(@D) && apt-get -qq download $(ARM_PYTHON_PACKAGES:=:arm64) && \
		for package in *.deb; do dpkg -x $$package . && rm $$package; done
	python3 -m venv $(@D)/pip
	$(@D)/pip/bin/pip install --quiet --no-deps --upgrade --target $(@D)/site --only-binary :all: \
		--python-version 3.11 $(patsubst %,--platform manylinux_2_%_aarch64,17 27) \
		-r bench/arm/requirements.txt
	@touch $@

.PHONY: bench-arm
bench-arm: $(BUILD)/bench/arm/trace.so $(ARM_STORE)/guest/ready
bench-arm: ## Model plait's and LiteRT's cycles on Arm; takes MODELS, CORES, FUNCTIONS and LOOPS
	@$(MAKE) CROSS=aarch64 build/aarch64/lib/plait/neon.so build/aarch64/lib/plait/reference.so \
		build/aarch64/bench/arm/run_plait
	@python3 -B -m bench.arm.race $(MODELS) --folders $(ARM_FOLDERS) --store $(ARM_STORE) \
		--plugin $(BUILD)/bench/arm/trace.so --driver build/aarch64/bench/arm/run_plait \
		--build $(ARM_BUILD) $(if $(CORES),--cores $(CORES)) $(addprefix --jobs=,$(JOBS)) \
		$(addprefix --functions=,$(FUNCTIONS)) $(addprefix --loops=,$(LOOPS)) \
		$(addprefix --litert-loops=,$(LITERT_LOOPS)) $(addprefix --precision=,$(PRECISION))
