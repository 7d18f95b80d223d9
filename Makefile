# Each part of plait has its rules in mk/. `make help` lists the targets and variables.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

# Commands are shown only with V=1. Otherwise $(call announce,VERB,WHAT) in a recipe prints one short
# line, unless make was given -s.
ifneq ($(V),1)
.SILENT:
ifeq ($(findstring s,$(filter-out --%,$(firstword $(MAKEFLAGS)))),)
announce = $(info $(1) $(2))
endif
endif

ifdef CROSS
TRIPLET := $(CROSS)-linux-gnu$(if $(filter arm,$(CROSS)),eabihf)
EMULATOR ?= qemu-$(CROSS)
# A wheel holds the parts that other cross builds leave out.
ifneq ($(filter wheel,$(MAKECMDGOALS)),)
export OPENCL ?= 1
export MEDIA ?= 1
endif
endif
ZIG ?= $(firstword $(wildcard build/venv/zig/lib/*/site-packages/ziglang/zig) zig)
NDK ?= $(ANDROID_NDK_HOME)
NDK_TOOLS := $(firstword $(wildcard $(NDK)/toolchains/llvm/prebuilt/*/bin) NDK)
CC_macos := mk/zig-cc.sh $(ZIG)
CC_android := $(NDK_TOOLS)/aarch64-linux-android24-clang
ifeq ($(origin CC),default)
CC := $(or $(CC_$(CROSS)),$(if $(CROSS),$(TRIPLET)-gcc,cc))
endif
comma := ,
VERSION := $(shell sed -n 's/.*PLAIT_VERSION "\(.*\)"/\1/p' core/include/plait/base.h)
MAJOR := $(firstword $(subst ., ,$(VERSION)))
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
ARCH := $(patsubst arm64,aarch64,$(firstword $(subst -, ,$(MACHINE))))
CLANG := $(findstring clang,$(shell $(CC) --version 2>/dev/null))
BUILD ?= build$(if $(CROSS),/$(CROSS))$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))

CFLAGS ?= -O2 -g1
# Contraction is off because backends must round alike: a fused multiply-add is always spelled out.
C_DIALECT := -std=c11 -D_GNU_SOURCE -ffp-contract=off -fno-math-errno
# Without it, a 32-bit program cannot list a folder on a file system with 64-bit offsets.
C_DIALECT += $(if $(filter arm% i%86,$(ARCH)),-D_FILE_OFFSET_BITS=64)
# Sanitizers make gcc warn of things that are not so, so its warnings are then no errors.
C_WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers \
	$(if $(WERROR),$(if $(SANITIZE),,-Werror))
C_SANITIZE := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -DPLAIT_SANITIZE)
# For the library and the plugins. Nothing unwinds through them, and a debugger has -g's own tables.
C_COMPACT := $(if $(SANITIZE),,-fno-asynchronous-unwind-tables -fno-unwind-tables \
	-falign-functions=1 $(if $(CLANG),,-falign-jumps=1 -falign-labels=1))
# gcc otherwise clears a struct of a few hundred bytes with `rep stos`, which is slow to start.
C_COMPACT += $(if $(CLANG),,$(if $(filter x86_64,$(ARCH)),-mstringop-strategy=libcall))
# For a part that links base/error.c.
C_SHARED_ERRORS := -DPLAIT_ERROR_INLINE=inline
# For code that takes little of any command's time. gcc has -Oz from version 12 on, where it only
# picks shorter instructions than -Os. clang's also gives up inlining.
C_SIZE := $(or $(if $(CLANG),,$(shell $(CC) -Oz -E -x c /dev/null >/dev/null 2>&1 && echo -Oz)),-Os)
C_SMALL = $(if $(filter -O2,$(CFLAGS)),$(C_SIZE))
INCLUDES := -I. -Icore/include

# A part adds its own INCLUDES and PART_FLAGS to its objects, as target-specific variables.
COMPILE = $(call announce,CC,$(@:$(BUILD)/obj/%=%))$(CC) $(C_DIALECT) $(C_WARNINGS) $(C_SANITIZE) \
	$(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(PART_FLAGS) \
	-fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -MMD -MP
LINK = $(call announce,LD,$@)$(CC) $(C_SANITIZE) $(CFLAGS) $(LDFLAGS) $(LINK_ONLY_USED)

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
# $(call tool,ar) is the one that goes with the compiler.
tool = $(shell $(CC) -print-prog-name=$(1))

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

include mk/system.mk mk/core.mk mk/plugins.mk mk/media.mk
include $(filter-out mk/system.mk mk/core.mk mk/plugins.mk mk/media.mk,$(sort $(wildcard mk/*.mk)))

.PHONY: all clean
clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
