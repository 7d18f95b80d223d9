# onert's C API, under the library's present name and its former one.
NNFW_LIBRARY := $(BUILD)/lib/libonert.so
NNFW_FORMER := $(BUILD)/lib/libnnfw-dev.so
ifeq ($(SYSTEM),linux)
INSTALL_LIBRARIES += $(NNFW_LIBRARY) $(NNFW_FORMER)
INSTALL_HEADERS += $(wildcard bindings/nnfw/include/*.h)
all: $(NNFW_LIBRARY) $(NNFW_FORMER)
endif

$(NNFW_LIBRARY) $(NNFW_FORMER): $(call objects,$(call sources,bindings/nnfw)) $(SYSTEM_OBJECTS) $(LIBRARY)
	$(LINK) -shared -Wl,-soname,$(@F),-rpath,'$$ORIGIN' $^ -o $@

NNFW_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bindings/nnfw_*_test.c))
$(BUILD)/obj/tests/bindings/%.o $(BUILD)/obj/examples/nnfw/%.o: PART_FLAGS += -Ibindings/nnfw/include
$(NNFW_TESTS): $(call objects,tests/bindings/nnfw_models.c) $(NNFW_LIBRARY)
$(NNFW_TESTS): TEST_LIBS += $(NNFW_LIBRARY) -Wl,-rpath,'$$ORIGIN/../../lib'
programs: $(call objects,examples/nnfw/run.c)

# The Python package. $(PYTHON_DIR) holds the extension and links to all else, laid out as in a wheel.
PYTHON ?= python3
PYTHON_DIR := $(BUILD)/python
PYTHON_EXTENSION := $(PYTHON_DIR)/plait/_native.abi3.so
PYTHON_SUBFOLDERS = $(patsubst bindings/python/%,%,$(sort $(dir $(wildcard bindings/python/plait/*/*.py))))
PYTHON_INCLUDE = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
ifdef CROSS
# Debian's headers choose a pyconfig.h by the compiler's target. Another Python's know only its own.
PYTHON_INCLUDE = $(lastword $(wildcard /usr/include/python3.*))
endif

$(BUILD)/obj/bindings/python/%.o: PART_FLAGS += -isystem $(PYTHON_INCLUDE)

$(PYTHON_EXTENSION): $(call objects,$(call sources,bindings/python/native)) $(SYSTEM_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-rpath,'$$ORIGIN/lib' $^ -lm -o $@

.PHONY: python
python: all $(PYTHON_EXTENSION) ## Build the Python package in place, for PYTHONPATH=build/python
	@cd $(PYTHON_DIR) && find . -type l -delete && mkdir -p plait/bin plait/lib/plait
	@ln -sr bindings/python/plait_command.py $(PYTHON_DIR)
	@ln -sr bindings/python/plait/*.* $(PYTHON_DIR)/plait
	@for folder in $(PYTHON_SUBFOLDERS); do mkdir -p $(PYTHON_DIR)/$$folder && \
		ln -sr bindings/python/$$folder/*.py $(PYTHON_DIR)/$$folder || exit; done
	@ln -sr $(CLI) $(PYTHON_DIR)/plait/bin
	@ln -sr $(LIBRARY) $(PYTHON_DIR)/plait/lib/$(SONAME)
	@ln -sr $(LITERT_LIBRARY) $(PYTHON_DIR)/plait/lib
	@$(if $(filter 1,$(MEDIA)),ln -sr $(MEDIA_LIBRARY) $(PYTHON_DIR)/plait/lib)
	@ln -sr $(PLUGINS:%=$(PLUGIN_DIR)/%.so) $(PYTHON_DIR)/plait/lib/plait

programs: $(PYTHON_EXTENSION)

build/venv/wheel/ready: bindings/python/requirements-wheel.txt

WHEEL_DIR := build$(addprefix /,$(CROSS))/dist
# These give the wheel the target's tag, and auditwheel the target's strip.
WHEEL_PLATFORM = $(if $(CROSS),_PYTHON_HOST_PLATFORM=linux-$(patsubst arm,armv7l,$(ARCH)))
WHEEL_PATH = $(CURDIR)/build/venv/wheel/bin$(if $(CROSS),:$(dir $(call tool,strip)))

# auditwheel copies in the libraries that plait links.
.PHONY: wheel test-bindings test-arm-wheel
wheel: all build/venv/wheel/ready ## Build a self-contained wheel in build/dist, or build/CROSS/dist
	rm -rf $(WHEEL_DIR)/plait-*.whl $(WHEEL_DIR)/bare
	$(WHEEL_PLATFORM) build/venv/wheel/bin/pip wheel --quiet --disable-pip-version-check --no-deps \
		-w $(WHEEL_DIR)/bare .
	PATH=$(WHEEL_PATH):$$PATH auditwheel repair --strip \
		-w $(WHEEL_DIR) $(WHEEL_DIR)/bare/*.whl

test-arm-wheel: $(ARM_STORE)/guest/ready ## Build the aarch64 wheel, and use it under qemu
	$(MAKE) CROSS=aarch64 wheel
	tests/bindings/arm_wheel.sh $(abspath $(ARM_STORE))/guest

test-bindings: wheel $(NNFW_TESTS:=.log) ## Install the Python package afresh; compare with LiteRT and onert
	@! grep -L ' 0 failed$$' $(NNFW_TESTS:=.log) | grep .
	tests/bindings/run.sh

build/venv/ray/ready: examples/ray/requirements.txt
RAY_VENV ?= build/venv/ray

.PHONY: test-ray
test-ray: python $(addsuffix /ready,$(filter build/%,$(RAY_VENV))) ## Run examples/ray on a local Ray
	PYTHONPATH=$(abspath $(PYTHON_DIR)) tests/bindings/ray.sh $(RAY_VENV)/bin/python
