# The examples, built in the tree. Their own Makefiles build them against an installed plait.
EXAMPLE_DIR := $(BUILD)/examples
EXAMPLES := $(patsubst %,$(EXAMPLE_DIR)/%,minimal classify stream graph serve static generate \
	$(if $(filter 1,$(MEDIA)),camera))
EXAMPLE_PLUGIN := $(EXAMPLE_DIR)/example.so

$(EXAMPLES): $(EXAMPLE_DIR)/%: $(BUILD)/obj/examples/%.o
	@mkdir -p $(@D)
	$(LINK) $^ -Wl,-rpath,'$$ORIGIN/../lib' $(EXAMPLE_LIBS) $(CORE_LIBS) -o $@

$(filter-out %/static,$(EXAMPLES)): $(LIBRARY)
$(EXAMPLE_DIR)/static: $(STATIC_LIBRARY)
$(BUILD)/obj/examples/camera.o: INCLUDES += $(MEDIA_INCLUDES)
$(EXAMPLE_DIR)/camera: $(MEDIA_LIBRARY)
$(BUILD)/obj/examples/classify.o: INCLUDES += $(shell pkg-config --cflags stb)
$(EXAMPLE_DIR)/classify: EXAMPLE_LIBS := -lstb

$(EXAMPLE_PLUGIN): $(call objects,examples/plugin/example.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -o $@

.PHONY: examples
examples: all $(EXAMPLES) $(EXAMPLE_PLUGIN) ## Build the C examples into build/examples; needs libstb-dev
programs: examples

# tests/abi/0.1.0 is that release's example and the headers that it includes. It must never change.
RELEASED_PLUGIN := $(BUILD)/tests/abi/0.1.0/example.so
$(BUILD)/obj/tests/abi/0.1.0/example.o: INCLUDES := -Itests/abi/0.1.0
$(RELEASED_PLUGIN): $(call objects,tests/abi/0.1.0/example.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -o $@

$(BUILD)/tests/abi/plugin_test: | $(EXAMPLE_PLUGIN) $(RELEASED_PLUGIN) $(LIBRARY)
