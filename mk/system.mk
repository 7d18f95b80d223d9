# What differs between Linux, which includes Android, and macOS.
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
LINK_ONLY_USED := -Wl,--gc-sections,--as-needed
HIDE_ARCHIVES := -Wl,--exclude-libs,ALL
soname = -Wl,-soname,$(1)
rpath = -Wl,-rpath,'$$ORIGIN/$(1)'
endif
