# Debian's and Ubuntu's names for what the build and the tests need.
TARGET_PACKAGES := libinih-dev libcjson-dev check libsubunit-dev
MEDIA_PACKAGES := libpng-dev libjpeg-dev libzip-dev
PACKAGES := gcc libc6-dev $(TARGET_PACKAGES) $(MEDIA_PACKAGES) ocl-icd-opencl-dev pocl-opencl-icd
ifdef CROSS
CROSS_ARCH := $(patsubst $(CROSS)=%,%,$(filter $(CROSS)=%,aarch64=arm64 arm=armhf x86_64=amd64))
TARGET_PACKAGES += $(if $(filter 1,$(MEDIA)),$(MEDIA_PACKAGES)) \
	$(if $(filter 1,$(OPENCL)),ocl-icd-opencl-dev)
PACKAGES += gcc-$(subst _,-,$(TRIPLET)) libc6-dev-$(CROSS_ARCH)-cross qemu-user \
	$(addsuffix :$(CROSS_ARCH),$(TARGET_PACKAGES))
endif

AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
APT := $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get -qq

# Installing is the remaking of an included file, so that in `make deps demo` it comes before all
# else, and make then starts again and finds the compiler.
ifeq ($(filter deps,$(MAKECMDGOALS))$(MAKE_RESTARTS),deps)
include build/deps.mk
build/deps.mk: FORCE
	$(if $(CROSS),$(AS_ROOT) dpkg --add-architecture $(CROSS_ARCH))
	$(APT) update
	$(APT) install --no-install-recommends $(PACKAGES) $(EXTRA_PACKAGES)
	@mkdir -p $(@D) && touch $@
endif

.PHONY: deps
deps: ## Install the packages that the build needs, on Debian or Ubuntu; honours CROSS
	@echo "The packages are installed."
