# MEDIA=0 leaves out the media library, and with it photos, sound, zips and the libraries below.
MEDIA ?= $(if $(CROSS),0,1)
MEDIA_LIBRARY := $(BUILD)/lib/libplait-media.so
MEDIA_INCLUDES := -Imedia/include
MEDIA_LIBS := -lpng -ljpeg -lzip -lsndfile -lspeexdsp -lyuv -lstb
# Any TrueType font will do. It is built into the library.
LABEL_FONT ?= /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf

# The CLI holds the parts that need none of those libraries, and loads the rest on first use.
MEDIA_LOADED_SOURCES := media/table.c $(call sources,media/codecs media/draw media/frame)
MEDIA_OWN_OBJECTS := $(call objects,$(filter-out $(MEDIA_LOADED_SOURCES),$(call sources,media)) \
	base/arena.c base/flatbuffer.c base/text.c)
MEDIA_OBJECTS := $(MEDIA_OWN_OBJECTS) $(call objects,$(MEDIA_LOADED_SOURCES))

$(BUILD)/obj/media/%.o: INCLUDES += $(MEDIA_INCLUDES)
$(call objects,media/vision/resize.c $(call sources,media/frame)): PART_FLAGS += -O3
$(BUILD)/obj/media/draw/lettering.o: PART_FLAGS += -DLABEL_FONT='"$(LABEL_FONT)"'

$(MEDIA_LIBRARY): $(MEDIA_OBJECTS) $(LIBRARY)
	$(LINK) -shared $(call soname,$(@F)) $(call rpath,) $^ $(MEDIA_LIBS) -lcjson -lm -o $@

PKG_CONFIG_LEFT_OUT := $(if $(filter 1,$(MEDIA)),,packaging/plait-media.pc.in)
all: $(if $(filter 1,$(MEDIA)),$(MEDIA_LIBRARY))

TESTS_LEFT_OUT += $(if $(filter 1,$(MEDIA)),,$(wildcard tests/media/*_test.c))
$(BUILD)/tests/media/frame_test: TEST_LIBS += $(MEDIA_LIBS)
$(BUILD)/tests/media/frame_test: $(filter $(BUILD)/obj/media/%,$(MEDIA_OBJECTS))

$(BUILD)/obj/tests/media/%.o $(BUILD)/obj/tests/fuzz/media_fuzz.o: INCLUDES += $(MEDIA_INCLUDES)
$(BUILD)/fuzz/media_fuzz: TEST_LIBS += $(MEDIA_LIBS)
$(BUILD)/fuzz/media_fuzz: $(MEDIA_OBJECTS)
