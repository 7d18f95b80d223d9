# The examples, built in the tree. Their own Makefiles build them against an installed plait.
EXAMPLE_DIR := $(BUILD)/examples
EXAMPLES := $(patsubst %,$(EXAMPLE_DIR)/%,minimal classify stream graph serve static generate)
EXAMPLE_PLUGIN := $(EXAMPLE_DIR)/example.so

$(EXAMPLES): $(EXAMPLE_DIR)/%: $(BUILD)/obj/examples/%.o
	@mkdir -p $(@D)
	$(LINK) $^ -Wl,-rpath,'$$ORIGIN/../lib' $(EXAMPLE_LIBS) $(CORE_LIBS) -o $@

$(filter-out %/static,$(EXAMPLES)): $(LIBRARY)
$(EXAMPLE_DIR)/static: $(STATIC_LIBRARY)
$(BUILD)/obj/examples/classify.o: INCLUDES += $(shell pkg-config --cflags stb)
$(EXAMPLE_DIR)/classify: EXAMPLE_LIBS := -lstb

$(EXAMPLE_PLUGIN): $(call objects,examples/plugin/example.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -o $@

.PHONY: examples
examples: all $(EXAMPLES) $(EXAMPLE_PLUGIN) ## Build the C examples into build/examples; needs libstb-dev
programs: examples

$(BUILD)/tests/abi/plugin_test: | $(EXAMPLE_PLUGIN) $(LIBRARY)
