# Debian's and Ubuntu's names for what the build and the tests need.
TARGET_PACKAGES := libinih-dev libcjson-dev libnanopb-dev check libsubunit-dev
MEDIA_PACKAGES := libpng-dev libjpeg-dev libzip-dev libsndfile1-dev libspeexdsp-dev libyuv-dev \
	libstb-dev
PACKAGES := gcc libc6-dev $(TARGET_PACKAGES) $(MEDIA_PACKAGES) fonts-dejavu-core \
	ocl-icd-opencl-dev pocl-opencl-icd
ifneq ($(filter-out android macos,$(CROSS)),)
CROSS_ARCH := $(patsubst $(CROSS)=%,%,$(filter $(CROSS)=%,aarch64=arm64 arm=armhf \
	x86_64=amd64 riscv64=riscv64))
TARGET_PACKAGES += $(if $(filter 1,$(MEDIA)),$(MEDIA_PACKAGES)) \
	$(if $(filter 1,$(OPENCL)),ocl-icd-opencl-dev)
PACKAGES += gcc-$(subst _,-,$(TRIPLET)) libc6-dev-$(CROSS_ARCH)-cross qemu-user
endif

# $(call list_debian_13,deb) readies TARGET_APT, which has lists of its own in TARGET_ROOT.
DEBIAN_MIRROR ?= http://deb.debian.org/debian
TARGET_APT = apt-get -qq $(addprefix -o ,Dir=$(TARGET_ROOT) APT::Sandbox::User=$(shell id -un) \
	$(addprefix APT::Architecture=,$(CROSS_ARCH)) $(addprefix APT::Architectures=,$(CROSS_ARCH)))
define list_debian_13
mkdir -p $(addprefix $(TARGET_ROOT)/,etc/apt/preferences.d var/lib/apt/lists/partial)
echo '$(1) [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(DEBIAN_MIRROR) trixie main' \
	>$(TARGET_ROOT)/etc/apt/sources.list
$(TARGET_APT) update
endef

# Debian 12 has a compiler for riscv64 but no libraries. Debian 13's are unpacked in a folder, which
# the emulator takes for the root. Check is the only one to call a newer C library than the
# compiler's, for a strtol that also reads binary.
ifeq ($(CROSS),riscv64)
TARGET_ROOT := $(abspath build/roots/riscv64)
TARGET_LIBRARIES := $(TARGET_ROOT)/usr/lib/$(TRIPLET)
INCLUDES += -isystem $(TARGET_ROOT)/usr/include
LINK += -L$(TARGET_LIBRARIES) -Wl,-rpath-link,$(TARGET_LIBRARIES)
export QEMU_LD_PREFIX ?= $(TARGET_ROOT)

define unpack_target_packages
$(call list_debian_13,deb)
cd $(TARGET_ROOT) && $(TARGET_APT) download $(TARGET_PACKAGES) libinih1 libcjson1 libsubunit0 \
	libatomic1 libc6 libgcc-s1
for package in $(TARGET_ROOT)/*.deb; do dpkg -x $$package $(TARGET_ROOT) && rm $$package || exit; done
ln -sfn usr/lib $(TARGET_ROOT)/lib
$(TRIPLET)-objcopy $(foreach name,strtol strtoll strtoul strtoull, \
	--redefine-sym __isoc23_$(name)=$(name)) $(TARGET_LIBRARIES)/libcheck_pic.a
endef
else ifneq ($(filter android macos,$(CROSS)),)
# dpkg-source applies Debian's patches, which include fixes for security.
PACKAGES := dpkg-dev $(if $(filter macos,$(CROSS)),python3-venv)
TARGET_ROOT := $(abspath build/roots/sources)

define unpack_target_packages
rm -rf $(TARGET_ROOT)
$(call list_debian_13,deb-src)
cd $(TARGET_ROOT) && $(TARGET_APT) source --download-only libinih cjson nanopb
mkdir -p $(THIRD_PARTY)
for name in libinih cjson nanopb; do rm -rf $(THIRD_PARTY)/$$name && \
	dpkg-source -q --no-check --no-copy -x $(TARGET_ROOT)/$${name}_*.dsc $(THIRD_PARTY)/$$name || exit; done
$(if $(filter macos,$(CROSS)),+$(MAKE) CROSS= build/venv/zig/ready)
endef
else ifdef CROSS
FOREIGN_ARCH := $(CROSS_ARCH)
PACKAGES += $(addsuffix :$(CROSS_ARCH),$(TARGET_PACKAGES))
PACKAGES += $(if $(filter wheel,$(MAKECMDGOALS)),python3-venv libpython3-dev:$(CROSS_ARCH))
endif

AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
APT := $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get -qq

# Installing is the remaking of an included file, so that in `make deps demo` it comes before all
# else, and make then starts again and finds the compiler.
ifeq ($(filter deps,$(MAKECMDGOALS))$(MAKE_RESTARTS),deps)
include build/deps.mk
build/deps.mk: FORCE
	$(if $(FOREIGN_ARCH),$(AS_ROOT) dpkg --add-architecture $(FOREIGN_ARCH))
	$(call announce,APT,$(words $(PACKAGES) $(EXTRA_PACKAGES)) packages)$(APT) update
	$(APT) install --no-install-recommends $(PACKAGES) $(EXTRA_PACKAGES) $(if $(filter 1,$(V)),,>/dev/null)
	$(unpack_target_packages)
	@mkdir -p $(@D) && touch $@
endif

build/venv/zig/ready: mk/requirements-zig.txt

.PHONY: deps
deps: ## Install the packages that the build needs, on Debian or Ubuntu; honours CROSS
	@echo "The packages are installed."
