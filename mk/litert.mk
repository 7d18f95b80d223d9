# LiteRT's C API, and C++ classes over it.
LITERT_NAME := libtensorflowlite_c.$(if $(filter darwin,$(SYSTEM)),dylib,so)
LITERT_LIBRARY := $(BUILD)/lib/$(LITERT_NAME)
LITERT_SOURCE_HEADERS := bindings/litert/include
LITERT_OTHER_HEADERS := $(BUILD)/include/litert
LITERT_INCLUDES := -I$(LITERT_SOURCE_HEADERS) -I$(LITERT_OTHER_HEADERS) -Icore/include

# -Bsymbolic keeps the library's calls within it, in a process that has loaded LiteRT's too.
$(BUILD)/obj/bindings/litert/%.o: INCLUDES += -I$(LITERT_SOURCE_HEADERS)
$(LITERT_LIBRARY): $(call objects,$(call sources,bindings/litert) base/arena.c) $(LIBRARY) \
		bindings/litert/exports.map
	$(LINK) -shared $(call soname,$(@F)) $(call rpath,) $(call rpath,..) $(filter-out %.map,$^) \
		$(if $(filter linux,$(SYSTEM)),-Wl$(comma)-Bsymbolic$(comma)--version-script=$(lastword $^)) \
		-pthread -o $@

# LiteRT has most headers under several paths. Each of these, as OTHER=HEADER, only includes the one
# that we keep. All are under tensorflow/lite, and again under tflite, its name in later releases.
LITERT_HEADERS := $(shell cd $(LITERT_SOURCE_HEADERS)/tensorflow/lite && find * -name '*.h')
LITERT_OTHER_PATHS := c/operator.h=c/c_api.h core/c/operator.h=c/c_api.h context.h=c/common.h \
	$(foreach header,$(filter c/%,$(LITERT_HEADERS)) interpreter.h interpreter_builder.h \
		model_builder.h signature_runner.h kernels/register.h,core/$(header)=$(header)) \
	model.h=interpreter_builder.h core/model.h=interpreter_builder.h \
	interpreter_options.h=interpreter_builder.h delegates/gpu/delegate_options.h=delegates/gpu/delegate.h \
	$(addsuffix =core/api/error_reporter.h,error_reporter.h stderr_reporter.h) \
	$(addsuffix =mutable_op_resolver.h,op_resolver.h core/api/op_resolver.h mutable_op_resolver_utils.h) \
	$(addsuffix =kernels/register.h,kernels/builtin_op_kernels.h core/kernels/builtin_op_kernels.h) \
	$(addsuffix =kernels/kernel_util.h,kernels/internal/tensor.h kernels/internal/tensor_ctypes.h) \
	$(addsuffix builtin_op_data.h=c/common.h,./ c/ core/c/) string_type.h=string_util.h \
	schema/schema_generated.h=mutable_op_resolver.h tools/gen_op_registration.h=interpreter_builder.h

$(LITERT_OTHER_HEADERS)/ready: mk/litert.mk $(LITERT_HEADERS:%=$(LITERT_SOURCE_HEADERS)/tensorflow/lite/%)
	rm -rf $(@D)
	for pair in $(LITERT_OTHER_PATHS:%=tensorflow/lite/%) $(LITERT_OTHER_PATHS:%=tflite/%) \
			$(foreach header,$(LITERT_HEADERS),tflite/$(header)=$(header)); do \
		other=$(@D)/$${pair%=*} && mkdir -p $${other%/*} && \
		echo "#include <tensorflow/lite/$${pair#*=}>" >$$other || exit; done
	touch $@

.PHONY: litert
litert: $(LITERT_LIBRARY) $(LITERT_OTHER_HEADERS)/ready
all: litert

# In folders of their own, so that they stand in for LiteRT's only when asked. LiteRT has its GPU
# delegate in a second library.
define install_litert
$(call put,755,lib/plait-litert,$(LITERT_LIBRARY))
$(call link,lib/plait-litert/$(subst _c.,_gpu_delegate.,$(LITERT_NAME)),$(LITERT_NAME))
$(if $(filter install,$@),mkdir -p '$(ROOT)/include/plait-litert' && \
	cp -R $(LITERT_SOURCE_HEADERS)/* $(LITERT_OTHER_HEADERS)/*/ '$(ROOT)/include/plait-litert' && \
	chmod -R a+rX '$(ROOT)/include/plait-litert', \
	rm -rf '$(ROOT)/include/plait-litert')
endef

# With LD_LIBRARY_PATH, the suites litert_both_* run on LiteRT's own library too.
LITERT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bindings/litert_*_test.c))
$(BUILD)/obj/tests/bindings/litert_%.o $(BUILD)/obj/examples/litert/%.o $(BUILD)/obj/bench/litert_%.o: \
	INCLUDES += -I$(LITERT_SOURCE_HEADERS)
$(LITERT_TESTS): $(call objects,tests/bindings/litert_models.c) $(LITERT_LIBRARY)
$(LITERT_TESTS): TEST_LIBS += $(LITERT_LIBRARY) -Wl,--enable-new-dtags $(call rpath,../../lib)
# Ahead of the archive's copy of the core.
$(BUILD)/tests/bindings/litert_own_test: TEST_FIRST_LIBS := $(LIBRARY)

LITERT_CXX_TEST := $(BUILD)/tests/bindings/litert_classes
$(LITERT_CXX_TEST): tests/bindings/litert/classes.cc $(LITERT_OTHER_HEADERS)/ready $(LITERT_LIBRARY) \
		$(LIBRARY) $(call objects,tests/bindings/litert_models.c tests/support/flat.c)
	@mkdir -p $(@D)
	$(CXX) -std=c++11 -Wall -Wextra -Wshadow -Wpedantic -Werror $(C_SANITIZE) -fno-sanitize=vptr -I. \
		$(LITERT_INCLUDES) $(filter-out %/ready,$^) $(call rpath,../../lib) -o $@

$(BUILD)/examples/litert_run: $(call objects,examples/litert/run.c) $(LITERT_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $^ -Wl,--enable-new-dtags $(call rpath,../lib) -o $@

$(BUILD)/bench/litert_call: $(call objects,bench/litert_call.c) $(LITERT_LIBRARY) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $^ $(call rpath,../lib) -o $@
programs: $(BUILD)/bench/litert_call $(BUILD)/examples/litert_run

.PHONY: bench-litert-call test-litert
bench-litert-call: $(BUILD)/bench/litert_call cpu-plugins ## Time what LiteRT's C API adds to a run of MODEL
	@$< $(MODEL)

build/venv/litert/ready: tests/bindings/litert/requirements.txt
LITERT_VENV ?= build/venv/litert

test-litert: all $(LITERT_TESTS) $(LITERT_CXX_TEST) $(BUILD)/examples/litert_run
test-litert: $(addsuffix /ready,$(filter build/%,$(LITERT_VENV)))
test-litert: ## Compare the C API with LiteRT's own library, and test the C++ classes
	MAKE='$(MAKE)' tests/bindings/litert/run.sh $(BUILD) $(LITERT_VENV)/bin/python
