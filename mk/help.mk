# A target is listed if its rule ends in a comment that begins with two hashes.
define HELP_VARIABLES

Variables:
  CROSS=aarch64     Cross-compile into build/aarch64, and test under qemu-user
  CROSS=android     The same with the NDK at NDK=FOLDER, and CROSS=macos with Zig; neither tests
  ONNX=0|1          Build the ONNX importer; 1 by default
  OPENCL=0|1        Build the acl_cl plugin; 1 unless cross-compiling
  MEDIA=0|1         Build the library for photos, frames, sound and zips; 1 unless cross-compiling
  PREFIX, DESTDIR   Where to install; PREFIX is /usr/local
  SANITIZE=LIST     Build with -fsanitize=LIST, such as address,undefined, in a folder of its own
  V=1               Show each command
  WERROR=1          Make warnings errors
  CC, CFLAGS, CPPFLAGS, LDFLAGS, BUILD
endef

.PHONY: help
help: export VARIABLES := $(HELP_VARIABLES)
help: ## List the targets and variables
	@printf 'Targets:\n  %-17s %s\n' all 'Build the library, the plugins and the CLI (the default)'
	@printf '  %-17s %s\n' clean 'Remove the build'
	@awk -F ':.*## ' 'NF == 2 && /^[a-z-]+:/ { printf "  %-17s %s\n", $$1, $$2 }' mk/*.mk | sort
	@echo "$$VARIABLES"
