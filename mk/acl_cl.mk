# The OpenCL plugin. It is left out with OPENCL=0, and where the OpenCL headers are missing.
OPENCL ?= $(if $(CROSS),0,1)

ifeq ($(OPENCL),1)
HAS_OPENCL := $(shell $(CC) $(CPPFLAGS) -DCL_TARGET_OPENCL_VERSION=120 -include CL/cl.h -E \
	-x c /dev/null >/dev/null 2>&1 && echo yes)

ifeq ($(HAS_OPENCL),yes)
PLUGINS += acl_cl
$(call plugin,acl_cl): $(call objects,$(call sources,plugins/acl_cl))
# Drivers start threads that outlive their contexts and call back, so it must never be unloaded.
$(PLUGIN_DIR)/acl_cl.so: PLUGIN_LIBS := -ldl -pthread -Wl,-z,nodelete
all: $(PLUGIN_DIR)/acl_cl.so

ACL_CL_TESTS := $(BUILD)/tests/plugins/acl_cl
$(patsubst %,$(ACL_CL_TESTS)/%_test,accuracy buffer driver fork fusion values): \
	$(call objects,tests/plugins/acl_cl/networks.c)
$(ACL_CL_TESTS)/buffer_test $(ACL_CL_TESTS)/driver_test: $(call objects,tests/plugins/acl_cl/driver.c)
$(ACL_CL_TESTS)/buffer_test $(ACL_CL_TESTS)/driver_test: TEST_LIBS := -rdynamic
MOBILE_TESTS := $(patsubst %,$(ACL_CL_TESTS)/mobile_%_test,arithmetic driver)
$(MOBILE_TESTS): $(call objects,$(addprefix tests/plugins/acl_cl/,driver.c networks.c))
$(MOBILE_TESTS): TEST_LIBS := -rdynamic
$(ACL_CL_TESTS)/mobile_driver_test: | $(BUILD)/bin/plait
$(ACL_CL_TESTS)/writer_test: $(call objects,$(call sources,plugins/acl_cl/writer))

# `make test` gives PoCL a sample of the kit's graphs. A faster driver takes them all, in parts that
# run side by side. A part that is skipped for want of a device fails.
OPENCL_VENV ?= build/venv/opencl
build/venv/opencl/ready: tests/plugins/acl_cl/requirements.txt
ON_FAST_DRIVER = OCL_ICD_VENDORS=$(abspath $(OPENCL_VENV))/lib/libintelocl.so \
	XDG_CACHE_HOME=$(abspath $(BUILD))/tests/cache
OPENCL_PARTS := $(addprefix $(ACL_CL_TESTS)/generated_,A-D.log E-Q.log R-Z.log a-z.log)

$(OPENCL_PARTS): $(ACL_CL_TESTS)/generated_%.log: $(ACL_CL_TESTS)/generated_test FORCE \
	$(PLUGIN_DIR)/acl_cl.so $(PLUGIN_DIR)/reference.so $(addsuffix /ready,$(filter build/%,$(OPENCL_VENV)))
	@$(ON_FAST_DRIVER) KIT_ONLY='[$*]*' $< 2>&1 | tee $@
	@grep -q ' passed, 0 failed$$' $@

# PoCL has neither half arithmetic nor dot products, so test-opencl repeats the suite that is about them.
.PHONY: test-opencl test-rusticl
test-opencl: $(OPENCL_PARTS) $(ACL_CL_TESTS)/mobile_arithmetic_test
test-opencl: ## Run all of the kit's graphs on acl_cl; needs Python and x86-64
	@$(ON_FAST_DRIVER) $(ACL_CL_TESTS)/mobile_arithmetic_test

# This driver prints a warning as it starts, so the rules of the ABI, which forbid that, are left out.
MESA_STORE ?= build/mesa
ON_RUSTICL = XDG_CACHE_HOME=$(abspath $(BUILD))/tests/cache bench/mobile_gpu/mesa.sh $(MESA_STORE) llvmpipe
test-rusticl: $(MESA_STORE)/amd64/ready $(ACL_CL_TESTS)/generated_test \
	$(ACL_CL_TESTS)/mobile_arithmetic_test $(PLUGIN_DIR)/acl_cl.so $(PLUGIN_DIR)/reference.so
test-rusticl: ## The same on Mesa's driver for CPUs, which it unpacks in build/mesa; needs x86-64
	@$(ON_RUSTICL) $(ACL_CL_TESTS)/mobile_arithmetic_test
	@KIT_ONLY='*' CK_RUN_CASE=matches_the_reference $(ON_RUSTICL) $(ACL_CL_TESTS)/generated_test

OCLGRIND_CASES ?= '[a-z]*/float32/1' '[a-z]*/int8/2'
.PHONY: test-oclgrind
test-oclgrind: all kit $(ACL_CL_TESTS)/fusion_test ## Look for races and bad accesses in acl_cl's kernels
	tests/plugins/acl_cl/oclgrind.sh $(BUILD) $(OCLGRIND_CASES)
else
.PHONY: without-opencl
without-opencl:
	@echo "Leaving out the acl_cl plugin: the OpenCL headers are missing. 'make deps' installs them."
all: without-opencl
endif
endif
