# The OpenCL plugin. It is left out with OPENCL=0, and where the OpenCL headers are missing.
OPENCL ?= $(if $(CROSS),0,1)

ifeq ($(OPENCL),1)
HAS_OPENCL := $(shell $(CC) $(CPPFLAGS) -DCL_TARGET_OPENCL_VERSION=120 -include CL/cl.h -E \
	-x c /dev/null >/dev/null 2>&1 && echo yes)

ifeq ($(HAS_OPENCL),yes)
PLUGINS += acl_cl
$(call plugin,acl_cl): $(call objects,$(call sources,plugins/acl_cl))
# Drivers start threads that outlive their contexts, so the ICD loader must never be unloaded.
$(PLUGIN_DIR)/acl_cl.so: PLUGIN_LIBS := -lOpenCL -pthread -Wl,-z,nodelete
all: $(PLUGIN_DIR)/acl_cl.so

ACL_CL_TESTS := $(BUILD)/tests/plugins/acl_cl
$(patsubst %,$(ACL_CL_TESTS)/%_test,driver fusion values): \
	$(call objects,tests/plugins/acl_cl/networks.c)
$(ACL_CL_TESTS)/driver_test: $(call objects,tests/plugins/acl_cl/driver.c)
$(ACL_CL_TESTS)/driver_test: TEST_LIBS := -rdynamic
$(ACL_CL_TESTS)/writer_test: $(call objects,$(call sources,plugins/acl_cl/writer))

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
