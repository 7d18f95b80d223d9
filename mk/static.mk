# libplait.a has one member for the core and one for each plugin. Each is linked on its own first,
# and then hides all but its public names, so that the copies of shared code in them clash neither
# with each other nor with the program. nanopb, which has only a static library, goes into the core.
LINK_MEMBER = $(call announce,LD,$@)$(CC) $(CFLAGS) -r -nostdlib $^ -o $@

$(BUILD)/static/core.o: $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK_MEMBER) $(filter -L%,$(LINK)) -lprotobuf-nanopb
	$(call tool,objcopy) --localize-hidden --wildcard --localize-symbol='pb_*' $@

# The vtables get the names that plait/static.h declares.
$(BUILD)/static/plugin_%.o: $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(LINK_MEMBER) $(if $(filter $(CPU_PLUGIN),$*),-Wl$(comma)--defsym=plait_plugin_cpu=plait_plugin_v1)
	$(call tool,objcopy) --localize-hidden --redefine-sym plait_plugin_v1=plait_plugin_$* $@

$(STATIC_LIBRARY): $(BUILD)/static/core.o $(PLUGINS:%=$(BUILD)/static/plugin_%.o)
	@mkdir -p $(@D)
	@rm -f $@
	$(call announce,AR,$@)$(call tool,ar) rcsD $@ $^

all: $(if $(filter linux,$(SYSTEM)),$(STATIC_LIBRARY))
