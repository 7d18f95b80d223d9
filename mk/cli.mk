CLI := $(BUILD)/bin/plait
CLI_SOURCES := $(call sources,cli) base/async_worker.c base/affinity.c base/system/cores.c
CLI_OBJECTS := $(call objects,$(CLI_SOURCES)) $(MEDIA_OWN_OBJECTS) $(SYSTEM_OBJECTS)

$(BUILD)/obj/cli/%.o: INCLUDES += -Icli $(MEDIA_INCLUDES)
$(BUILD)/obj/cli/show/plan_html.o: $(wildcard cli/show/page/*)

$(CLI): $(CLI_OBJECTS) $(LIBRARY) | $(if $(filter 1,$(MEDIA)),$(MEDIA_LIBRARY))
	@mkdir -p $(@D)
	$(LINK) $(OLD_RPATH) $(call rpath,../lib) $^ -lcjson -ldl -lm -pthread -o $@

all: $(CLI)

CLI_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/cli/*_test.c))
CLI_IMAGE_TESTS := $(patsubst %,$(BUILD)/tests/cli/%_test,image normalise labels detection bundle audio)
TESTS_LEFT_OUT += $(if $(filter 1,$(MEDIA)),,$(patsubst $(BUILD)/%,%.c,$(CLI_IMAGE_TESTS)))

$(BUILD)/obj/tests/cli/%.o: INCLUDES += -Icli $(MEDIA_INCLUDES)
$(CLI_TESTS): $(BUILD)/obj/tests/cli/harness.o | $(BUILD)/tests/cli/toy.so
$(CLI_IMAGE_TESTS): $(BUILD)/obj/tests/cli/pictures.o
$(CLI_IMAGE_TESTS): TEST_LIBS += -lpng -ljpeg -lzip -lsndfile
$(BUILD)/tests/cli/split_test $(BUILD)/tests/cli/mix_test: $(filter $(BUILD)/obj/media/%,$(MEDIA_OWN_OBJECTS)) \
	$(call objects,$(call sources,cli/data cli/input cli/show cli/tune) \
	$(addprefix cli/,job.c media_open.c result/answer.c timing.c))

$(BUILD)/tests/cli/toy.so: $(BUILD)/obj/tests/cli/toy_plugin.o
	@mkdir -p $(@D)
	$(LINK) -shared $^ -lm -o $@

$(BUILD)/obj/tests/fuzz/npy_fuzz.o: INCLUDES += -Icli $(MEDIA_INCLUDES)
$(BUILD)/fuzz/npy_fuzz: $(call objects,$(call sources,cli/data) cli/show/text.c \
	$(addprefix media/,file.c numbers.c utf8.c))
