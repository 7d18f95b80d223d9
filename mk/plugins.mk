# A plugin's own file adds its name to PLUGINS, and its objects and PLUGIN_LIBS to its target.
PLUGIN_DIR := $(BUILD)/lib/plait
COMMON_OBJECTS := $(call objects,$(call sources,plugins/common) core/base/arena.c core/base/lifetime.c)

$(BUILD)/obj/plugins/%.o: INCLUDES += -Iplugins -Icore

$(PLUGIN_DIR)/%.so: $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared $(if $(SANITIZE),,-Wl$(comma)-z$(comma)defs) $^ $(PLUGIN_LIBS) -lm -o $@

PLUGINS := reference
$(PLUGIN_DIR)/reference.so: $(call objects,$(call sources,plugins/reference))
all: $(PLUGIN_DIR)/reference.so
