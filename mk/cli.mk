CLI := $(BUILD)/bin/plait
CLI_MEDIA := $(BUILD)/lib/libplait-media.so
CLI_MEDIA_SOURCES := $(call sources,cli/media)
CLI_SOURCES := $(filter-out $(CLI_MEDIA_SOURCES),$(call sources,cli)) base/flatbuffer.c

# MEDIA=0 leaves out images and packed labels, and with them libpng, libjpeg and libzip.
MEDIA ?= $(if $(CROSS),0,1)

$(BUILD)/obj/cli/%.o: INCLUDES += -Icli
$(BUILD)/obj/cli/show/plan_html.o: $(wildcard cli/show/page/*)
$(BUILD)/obj/cli/input/resize.o: PART_FLAGS += -O3

$(CLI): $(call objects,$(CLI_SOURCES) base/arena.c) $(LIBRARY) | $(if $(filter 1,$(MEDIA)),$(CLI_MEDIA))
	@mkdir -p $(@D)
	$(LINK) $(OLD_RPATH) $(call rpath,../lib) $^ -lcjson -ldl -lm -pthread -o $@

all: $(if $(filter 1,$(MEDIA)),$(CLI_MEDIA))
$(CLI_MEDIA): $(call objects,$(CLI_MEDIA_SOURCES) base/arena.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -lpng -ljpeg -lzip -o $@

all: $(CLI)

CLI_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/cli/*_test.c))
CLI_IMAGE_TESTS := $(patsubst %,$(BUILD)/tests/cli/%_test,image normalise labels)
TESTS_LEFT_OUT += $(if $(filter 1,$(MEDIA)),,$(patsubst $(BUILD)/%,%.c,$(CLI_IMAGE_TESTS)))

$(BUILD)/obj/tests/cli/%.o: INCLUDES += -Icli
$(CLI_TESTS): $(BUILD)/obj/tests/cli/harness.o | $(BUILD)/tests/cli/toy.so
$(CLI_IMAGE_TESTS): $(BUILD)/obj/tests/cli/pictures.o
$(CLI_IMAGE_TESTS): TEST_LIBS += -lpng -ljpeg -lzip
$(BUILD)/tests/cli/split_test: $(call objects,$(call sources,cli/data cli/input cli/show cli/tune) \
	$(addprefix cli/,job.c media_open.c metadata.c timing.c))

$(BUILD)/tests/cli/toy.so: $(BUILD)/obj/tests/cli/toy_plugin.o
	@mkdir -p $(@D)
	$(LINK) -shared $^ -lm -o $@

$(BUILD)/obj/tests/fuzz/npy_fuzz.o $(BUILD)/obj/tests/fuzz/media_fuzz.o: INCLUDES += -Icli
$(BUILD)/fuzz/npy_fuzz: $(call objects,$(call sources,cli/data) cli/show/text.c)
$(BUILD)/fuzz/media_fuzz: TEST_LIBS += -lpng -ljpeg -lzip
$(BUILD)/fuzz/media_fuzz: $(call objects,$(CLI_MEDIA_SOURCES) cli/input/resize.c \
	cli/labels/parse.c cli/show/json.c cli/show/text.c)
