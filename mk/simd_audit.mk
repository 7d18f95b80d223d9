# A copy of the best CPU plugin for the suites, with its assertions on and tests/plugins/common/audit.c
# around it. A sanitizer's build has the assertions already.
AUDITED_PLUGIN := $(BUILD)/tests/audited/$(CPU_PLUGIN).so
ASSERTING_SOURCES := $(if $(SANITIZE),,$(filter-out plugins/simd/ukernels/% plugins/simd/plugin.c, \
	$(call sources,plugins/simd)))

$(BUILD)/obj/plugins/%.asserting.o: plugins/%.c
	@mkdir -p $(@D)
	$(COMPILE) -UNDEBUG -O1 -c $< -o $@

$(AUDITED_PLUGIN): $(COMMON_OBJECTS) $(call objects,tests/plugins/common/audit.c) \
		$(filter-out $(call objects,$(ASSERTING_SOURCES)),$(CPU_OBJECTS)) \
		$(ASSERTING_SOURCES:%.c=$(BUILD)/obj/%.asserting.o)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--wrap=cpu_compile,--wrap=cpu_submit,--wrap=core_mix_here $^ -lm -o $@

$(patsubst %,$(BUILD)/tests/plugins/%_test.log,$(CPU_PLUGIN)/generated common/cpu_convolution \
	common/cpu_extents common/cpu_products common/cpu_safety neon/halved x86/scaled): $(AUDITED_PLUGIN)
programs: $(AUDITED_PLUGIN)
