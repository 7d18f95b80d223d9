# Each tests/AREA/NAME_test.c becomes the program $(BUILD)/tests/AREA/NAME_test. A part may add
# objects and TEST_LIBS to that target, and leave sources out of a build with TESTS_LEFT_OUT.

# tests/plugins/NAME/ runs only where that plugin is built, and tests/cli only without an emulator.
TEST_FOLDERS_LEFT_OUT := $(if $(CROSS),tests/cli) $(addprefix tests/plugins/,$(filter-out \
	common $(PLUGINS),$(notdir $(patsubst %/,%,$(wildcard tests/plugins/*/)))))
TEST_SOURCES := $(filter-out $(TESTS_LEFT_OUT) $(addsuffix /%,$(TEST_FOLDERS_LEFT_OUT)), \
	$(filter %_test.c,$(call sources,tests$(if $(PLUGIN),/plugins/$(PLUGIN)))))
ifdef ONLY
TEST_SOURCES := $(filter $(foreach name,$(ONLY),%/$(name)_test.c %/$(name).c),$(TEST_SOURCES))
endif
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))
TEST_ARCHIVE := $(BUILD)/tests/libsupport.a

$(BUILD)/obj/tests/%.o: INCLUDES += -Itests -Icore -Iplugins \
	-DBUILD_DIR='"$(BUILD)"' -DCPU_PLUGIN='"$(CPU_PLUGIN)"' \
	-DEMULATED=$(if $(EMULATOR),1,0)

.PHONY: cpu-plugins
cpu-plugins: $(patsubst %,$(PLUGIN_DIR)/%.so,reference $(CPU_PLUGINS))

# An archive, so that a program takes only the parts that it uses.
$(TEST_ARCHIVE): $(CORE_OBJECTS) $(KIT_OBJECTS) \
	$(call objects,$(filter-out %_test.c,$(call sources,tests/support plugins/common)))
	@mkdir -p $(@D)
	@rm -f $@
	@$(call tool,ar) qcsT $@ $^

# The core looks for plugins in plait/ beside the file that holds it, which here is the program.
$(BUILD)/tests/%_test: $(BUILD)/obj/tests/%_test.o $(TEST_ARCHIVE)
	@mkdir -p $(@D)
	@ln -sfnr $(PLUGIN_DIR) $(@D)/plait
	$(LINK) $(filter %.o,$^) $(TEST_FIRST_LIBS) $(TEST_ARCHIVE) $(TEST_LIBS) -lcheck_pic -lsubunit \
		$(CORE_LIBS) -o $@

# A plugin's own suites need only it and the reference.
plugins_for_test = $(if $(filter $(PLUGINS),$(notdir $(1))),reference $(notdir $(1)),$(PLUGINS))
$(foreach program,$(TEST_PROGRAMS),$(eval $(program).log: \
	$(patsubst %,$(PLUGIN_DIR)/%.so,$(call plugins_for_test,$(patsubst %/,%,$(dir $(program)))))))
$(filter $(BUILD)/tests/cli/%,$(TEST_PROGRAMS:=.log)): all

# gcc 12's sanitizer guesses the bounds of a loaded driver's thread-local memory, and when it guesses
# wrong the leak check crashes. gcc 13's frames for use after return are misaligned for AVX-512.
export ASAN_OPTIONS ?= intercept_tls_get_addr=0:detect_stack_use_after_return=0

$(BUILD)/tests/%_test.log: $(BUILD)/tests/%_test FORCE
	@XDG_CACHE_HOME=$(abspath $(BUILD))/tests/cache $(EMULATOR) $< >$@ 2>&1 || \
		grep -q ' [1-9][0-9]* failed$$' $@ || echo "$<: broke off: 0 passed, 1 failed" >>$@
	@cat $@

$(BUILD)/tests/reliability/allocation_test: | \
	$(patsubst %,$(BUILD)/tests/wrapped/%.so,reference $(CPU_PLUGIN))

programs: $(TEST_PROGRAMS)

.PHONY: test FORCE
test: $(TEST_PROGRAMS:=.log) ## Run the suites; PLUGIN=NAME or ONLY=NAME picks some
	$(if $^,,$(error No suite matches))
	@awk '/: [0-9]+ passed, [0-9]+ failed$$/ { passed += $$(NF - 3); failed += $$(NF - 1) } \
		END { print passed + 0 " passed, " failed + 0 " failed"; exit failed > 0 }' $^

ORACLE_VENV ?= build/venv/oracle
build/venv/oracle/ready: tests/oracle/requirements.txt

.PHONY: test-oracle
test-oracle: python $(addsuffix /ready,$(filter build/%,$(ORACLE_VENV)))
test-oracle: ## Compare rare operator forms and stateful models with LiteRT; needs Python
	for backend in reference cpu; do PYTHONPATH=$(PYTHON_DIR) PLAIT_BACKENDS=$$backend \
		$(ORACLE_VENV)/bin/python -B -m unittest discover -s tests/oracle || exit; done

FLEX_VENV ?= build/venv/models

.PHONY: test-flex
test-flex: $(BUILD)/bin/plait cpu-plugins $(addsuffix /ready,$(filter build/%,$(FLEX_VENV)))
test-flex: ## Convert programs that leave Flex operators, and compare with TensorFlow; needs Python
	rm -rf $(BUILD)/flex
	TF_CPP_MIN_LOG_LEVEL=3 $(FLEX_VENV)/bin/python -B tests/flex/convert.py $(BUILD)/flex
	for backend in reference cpu; do $(BUILD)/bin/plait test --backends $$backend $(BUILD)/flex || exit; done
