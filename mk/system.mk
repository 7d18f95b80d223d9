# What differs among Linux, Android and macOS. Android is Linux to the platform layer.
SYSTEM := $(if $(findstring darwin,$(MACHINE))$(findstring macos,$(MACHINE)),darwin,linux)
# Each part links its own copy of the platform layer.
SYSTEM_OBJECTS := $(call objects,$(wildcard base/system/$(SYSTEM)*.c))

# $(call soname,NAME) names a library. $(call rpath,PATH) is relative to the file being linked.
ifeq ($(SYSTEM),darwin)
C_DIALECT += -include base/system/darwin.h
LINK_ONLY_USED := -Wl,-dead_strip
soname = -Wl,-install_name,@rpath/$(1)
rpath = -Wl,-rpath,@loader_path/$(1)
else
# Constants share the code's segment, as they do by default on Arm, so neither is padded to a page.
LINK_ONLY_USED := -Wl,--gc-sections,--as-needed,-z,noseparate-code
HIDE_ARCHIVES := -Wl,--exclude-libs,ALL
NO_UNDEFINED := -Wl,-z,defs
soname = -Wl,-soname,$(1)
rpath = -Wl,-rpath,'$$ORIGIN/$(1)'
endif

ifeq ($(CROSS),android)
# Recent phones have pages of 16 KiB.
LINK += -Wl,-z,max-page-size=16384
tool = $(NDK_TOOLS)/llvm-$(1)
else ifeq ($(SYSTEM),linux)
# An RPATH, since a RUNPATH does not reach a dlopen that a sanitizer intercepts. Android reads only
# the latter.
OLD_RPATH := -Wl,--disable-new-dtags
endif
ifeq ($(CROSS),macos)
tool = $(ZIG) $(1)
endif

# These two have no packages of the libraries that the core links, so those are built from their
# sources, which `make deps` unpacks in THIRD_PARTY.
ifneq ($(filter android macos,$(CROSS)),)
THIRD_PARTY ?= build/third_party
THIRD_PARTY_LIBRARIES := $(patsubst %,$(BUILD)/third_party/lib%.a,inih cjson protobuf-nanopb)
INCLUDES += $(addprefix -isystem $(THIRD_PARTY),/ /libinih /nanopb)
LINK += -L$(BUILD)/third_party

$(BUILD)/third_party/%.o: $(THIRD_PARTY)/%.c
	@mkdir -p $(@D)
	$(call announce,CC,$*)$(CC) $(CFLAGS) -I$(<D) -fPIC -fvisibility=hidden -w -c $< -o $@

$(BUILD)/third_party/libinih.a: $(BUILD)/third_party/libinih/ini.o
$(BUILD)/third_party/libcjson.a: $(BUILD)/third_party/cjson/cJSON.o
$(BUILD)/third_party/libprotobuf-nanopb.a: $(addprefix $(BUILD)/third_party/nanopb/pb_,common.o decode.o)
$(THIRD_PARTY_LIBRARIES):
	$(call tool,ar) rcs $@ $^
endif

.PHONY: test-systems
test-systems: all ## Link for macOS, after `make deps CROSS=macos`; look for calls that Android lacks
	$(MAKE) CROSS=macos CFLAGS='-O0 -g0' CPU_PLUGINS=neon all
	tests/systems/run.sh $(BUILD) build/macos
