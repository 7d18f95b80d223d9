# Builds the examples against an installed plait, with pkg-config. classify also needs stb_image,
# which is libstb-dev on Debian.
CFLAGS ?= -O2 -Wall -Wextra
PROGRAMS := minimal classify camera stream graph serve static generate
PACKAGES := plait
LDFLAGS += -Wl,-rpath,$(shell pkg-config --variable=libdir plait)

all: $(PROGRAMS)

camera: PACKAGES := plait-media
classify: PACKAGES += stb
generate: PACKAGES := plait-generate
static: PACKAGES := plait-static

$(PROGRAMS): %: %.c
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $< $(shell pkg-config --cflags --libs $(PACKAGES)) -o $@
