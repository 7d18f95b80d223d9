RELIABILITY_TESTS := $(BUILD)/tests/reliability

# qemu-user ignores a limit on address space.
TESTS_LEFT_OUT += $(if $(CROSS),tests/reliability/limits_test.c)

# See tests/support/failing_memory.h.
WRAP_ALLOCATIONS := $(patsubst %,-Wl$(comma)--wrap=%,malloc calloc realloc posix_memalign \
	strdup mmap munmap)
$(BUILD)/tests/core/runtime_memory_test $(BUILD)/tests/core/import_memory_test \
	$(RELIABILITY_TESTS)/allocation_test: TEST_LIBS += $(WRAP_ALLOCATIONS) -rdynamic

$(BUILD)/tests/wrapped/%.so: $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared $^ $(WRAP_ALLOCATIONS) -lm -o $@

# localedef gives 1 for a locale that lacks some categories.
COMMA_LOCALE := $(BUILD)/tests/locales/comma/LC_NUMERIC
$(COMMA_LOCALE): tests/reliability/comma.locale tests/reliability/ascii.charmap
	@mkdir -p $(@D)
	localedef --quiet --force --inputfile=$< --charmap=$(lastword $^) $(@D) || test -s $@
$(RELIABILITY_TESTS)/guest_test: | $(COMMA_LOCALE)

$(BUILD)/bench/growth: $(call objects,bench/growth.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $^ -Wl,-rpath,'$$ORIGIN/../lib' -o $@
programs: $(BUILD)/bench/growth $(call objects,$(wildcard tests/fuzz/*.c))

.PHONY: bench-growth
bench-growth: $(BUILD)/bench/growth cpu-plugins ## Show how time and memory grow with a job's size
	@PLAIT_BACKENDS=cpu PLAIT_THREADS=1 $<
