CLI := $(BUILD)/bin/plait
CLI_MEDIA := $(BUILD)/lib/libplait-media.so
CLI_MEDIA_SOURCES := $(call sources,cli/media)
CLI_SOURCES := $(filter-out $(CLI_MEDIA_SOURCES),$(call sources,cli)) core/import/flatbuffer.c

# MEDIA=0 leaves out images and packed labels, and with them libpng, libjpeg and libzip.
MEDIA ?= $(if $(CROSS),0,1)

$(BUILD)/obj/cli/%.o: INCLUDES += -Icli -Icore -I.
$(BUILD)/obj/cli/show/plan_html.o: $(wildcard cli/show/page/*)
$(BUILD)/obj/cli/image/resize.o: PART_FLAGS += -O3

# An RPATH, since a RUNPATH does not reach a dlopen that a sanitizer intercepts.
$(CLI): $(call objects,$(CLI_SOURCES) core/base/arena.c) $(LIBRARY) | $(if $(filter 1,$(MEDIA)),$(CLI_MEDIA))
	@mkdir -p $(@D)
	$(LINK) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib' $^ -lcjson -ldl -lm -pthread -o $@

$(CLI_MEDIA): $(call objects,$(CLI_MEDIA_SOURCES) core/base/arena.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -lpng -ljpeg -lzip -o $@

all: $(CLI)
