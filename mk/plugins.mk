# A plugin's own file adds its name to PLUGINS, its objects to $(call plugin,NAME), and PLUGIN_LIBS
# to its shared object.
PLUGIN_DIR := $(BUILD)/lib/plait
plugin = $(PLUGIN_DIR)/$(1).so $(BUILD)/static/plugin_$(1).o $(BUILD)/tests/wrapped/$(1).so
COMMON_OBJECTS := $(call objects,$(call sources,plugins/common) base/arena.c base/error.c \
	base/lifetime.c) $(SYSTEM_OBJECTS)

$(BUILD)/obj/plugins/%.o: INCLUDES += -Iplugins
$(BUILD)/obj/plugins/%.o: PART_FLAGS += $(C_COMPACT) $(C_SHARED_ERRORS) $(if $(SANITIZE),,-DNDEBUG)

$(PLUGIN_DIR)/%.so: $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared $(if $(SANITIZE),,$(NO_UNDEFINED)) $^ $(PLUGIN_LIBS) -lm -o $@

PLUGINS := reference
$(call plugin,reference): $(call objects,$(call sources,plugins/reference))
$(call objects,$(call sources,plugins/reference/array plugins/reference/math) \
	$(addprefix plugins/reference/nn/,fingerprint.c normalise.c recurrent.c svdf.c) \
	plugins/common/blame.c): PART_FLAGS += $(C_SMALL)
all: $(PLUGIN_DIR)/reference.so
