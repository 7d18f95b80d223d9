CLI := $(BUILD)/bin/plait
CLI_OBJECTS := $(call objects,$(call sources,cli) core/base/arena.c)

$(BUILD)/obj/cli/%.o: INCLUDES += -Icli -Icore

$(CLI): $(CLI_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -Wl,-rpath,'$$ORIGIN/../lib' $^ -lcjson -lm -o $@
