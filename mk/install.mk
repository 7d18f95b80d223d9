# Nothing that is installed holds PREFIX, so the tree can be moved. A binding adds its own files to
# INSTALL_LIBRARIES and INSTALL_HEADERS.
PREFIX ?= /usr/local
ROOT = $(patsubst ~/%,$(HOME)/%,$(DESTDIR)$(PREFIX))

PKG_CONFIG_FILES := $(patsubst %.in,$(BUILD)/%,$(filter-out $(PKG_CONFIG_LEFT_OUT),$(wildcard packaging/*.pc.in)))
CMAKE_FILES := $(patsubst %.in,$(BUILD)/%,$(wildcard packaging/*.cmake.in))
# The CLI has to run to describe itself.
MAN_PAGE := $(if $(CROSS),,$(BUILD)/packaging/plait.1)

$(BUILD)/packaging/%: packaging/%.in core/include/plait/base.h
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/; s/@MAJOR@/$(MAJOR)/; s/@CORE_LIBS@/$(filter-out %nanopb,$(CORE_LIBS))/' $< >$@

$(BUILD)/packaging/plait.1: packaging/manual.awk packaging/manual-end.man $(CLI)
	@mkdir -p $(@D)
	awk -v cli=$(CLI) -v version=$(VERSION) -f packaging/manual.awk packaging/manual-end.man >$@

all: $(PKG_CONFIG_FILES) $(CMAKE_FILES)

# $(call put,MODE,FOLDER,FILES), $(call put_as,MODE,PATH,FILE) and $(call link,PATH,TARGET)
install: put = $(if $(strip $(3)),install -D -m $(1) -t '$(ROOT)/$(2)' $(3))
install: put_as = install -D -m $(1) $(3) '$(ROOT)/$(2)'
install: link = ln -sf $(2) '$(ROOT)/$(1)'
uninstall: put = rm -f $(foreach file,$(notdir $(3)),'$(ROOT)/$(2)/$(file)')
uninstall: put_as = rm -f '$(ROOT)/$(2)'
uninstall: link = rm -f '$(ROOT)/$(1)'

.PHONY: install uninstall
install: all $(MAN_PAGE) ## Install under PREFIX, or under DESTDIR followed by PREFIX
uninstall: ## Remove the files that install put there
install uninstall:
	$(call announce,$(if $(filter install,$@),INSTALL,REMOVE),$(ROOT))
	$(call put,755,bin,$(CLI))
	$(call put_as,755,lib/libplait.so.$(VERSION),$(LIBRARY))
	$(call link,lib/$(SONAME),libplait.so.$(VERSION))
	$(call link,lib/libplait.so,$(SONAME))
	$(call put,644,lib,$(if $(filter linux,$(SYSTEM)),$(STATIC_LIBRARY) $(THIRD_PARTY_LIBRARIES)))
	$(call put,755,lib,$(if $(filter 1,$(MEDIA)),$(MEDIA_LIBRARY)) $(INSTALL_LIBRARIES))
	$(call put,755,lib/plait,$(PLUGINS:%=$(PLUGIN_DIR)/%.so))
	$(call put,644,lib/pkgconfig,$(PKG_CONFIG_FILES))
	$(call put,644,lib/cmake/plait,$(CMAKE_FILES))
	$(call put,644,include/plait,$(wildcard core/include/plait/*.h $(if $(filter 1,$(MEDIA)),media/include/plait/*.h)))
	$(call put,644,include/plait,bindings/generate/include/plait/generate.h)
	$(call put,644,include/nnfw,$(INSTALL_HEADERS))
	$(install_litert)
	$(call put,644,share/plait,$(wildcard config/*.ini))
	$(call put,644,share/doc/plait,LICENSE $(wildcard README.md))
	$(call put,644,share/doc/plait/docs,$(wildcard docs/*.*))
	$(call put,644,share/man/man1,$(MAN_PAGE))
	$(call put_as,644,share/bash-completion/completions/plait,packaging/completion.sh)

.PHONY: test-install
test-install: all ## Install, move the tree, then build and run the examples against it
	MAKE='$(MAKE)' CC='$(CC)' tests/install/run.sh
