# The kit is linked into the CLI, the tests and its own tools. Besides KIT_OBJECTS, a program needs
# the core's library, its own copy of the arena, and KIT_LIBS.
KIT_OBJECTS := $(call objects,$(filter-out kit/tools/%,$(call sources,kit))) $(SYSTEM_OBJECTS)
KIT_LIBS := -lcjson -ldl -lm -pthread

$(BUILD)/tools/%: $(BUILD)/obj/kit/tools/%.o $(KIT_OBJECTS) $(BUILD)/obj/base/arena.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $^ -Wl,-rpath,'$$ORIGIN/../lib' $(KIT_LIBS) -o $@

$(BUILD)/bin/plait: $(KIT_OBJECTS)

.PHONY: kit
kit: $(BUILD)/tools/plait-kit ## Build build/tools/plait-kit, which reruns and shows generated graphs
programs: kit $(BUILD)/tools/operator-table

$(BUILD)/operators.md: $(BUILD)/tools/operator-table \
		$(patsubst %,$(PLUGIN_DIR)/%.so,reference $(if $(filter aarch64,$(ARCH)),neon,x86) acl_cl)
	$^ >$@

.PHONY: operators check-operators
operators: $(BUILD)/operators.md ## Write docs/operators.md from the validators; needs an OpenCL device
	cp $< docs/operators.md

check-operators: $(BUILD)/operators.md
	@diff -u docs/operators.md $< || { echo "docs/operators.md is stale: run 'make operators'"; false; }

$(BUILD)/tests/kit/plugins/faulty.so: $(call objects,tests/kit/faulty.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -lm -o $@
$(BUILD)/tests/kit/faults_test: | $(BUILD)/tests/kit/plugins/faulty.so
