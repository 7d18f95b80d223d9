LIBRARY := $(BUILD)/lib/libplait.so
STATIC_LIBRARY := $(BUILD)/lib/libplait.a
SONAME := libplait.so.$(MAJOR)
ONNX ?= 1
TESTS_LEFT_OUT += $(if $(filter 0,$(ONNX)),tests/core/onnx_test.c)
ONNX_SOURCES := $(call sources,core/import/onnx)
CORE_OBJECTS := $(SYSTEM_OBJECTS) $(call objects,$(wildcard base/*.c) base/system/cores.c \
	$(filter-out $(if $(filter 0,$(ONNX)),$(ONNX_SOURCES)),$(call sources,core)))
CORE_LIBS := -linih -lcjson -lprotobuf-nanopb -ldl -lm -pthread

$(BUILD)/obj/core/%.o: INCLUDES += -Icore
$(BUILD)/obj/base/%.o $(BUILD)/obj/core/%.o: PART_FLAGS += $(C_COMPACT)
$(BUILD)/obj/core/%.o: PART_FLAGS += $(C_SHARED_ERRORS)
$(call objects,$(call sources,core/backend core/check core/config core/import core/ops) \
	$(wildcard core/api/report_*.c core/ir/verify*.c) core/ir/builder.c core/ir/op_name.c \
	$(addprefix core/passes/,custom.c dilation.c half_floats.c list_update.c offset_weights.c \
	polynomial.c rope.c states.c) $(addprefix core/plan/,fallback.c missing.c offload.c) \
	base/cache.c base/system/cores.c base/flexbuffer.c core/api/inner.c core/api/json.c \
	core/api/model.c core/passes/transpose.c core/plan/choices.c core/plan/variants.c): PART_FLAGS += $(C_SMALL)

# The stamp has the setting in its name, so a change of ONNX compiles the list of formats again.
$(BUILD)/obj/core/import/formats.o: PART_FLAGS += $(if $(filter 0,$(ONNX)),-DPLAIT_WITHOUT_ONNX)
$(BUILD)/obj/core/import/formats.o: $(BUILD)/obj/onnx-$(ONNX).stamp
$(BUILD)/obj/onnx-%.stamp:
	@mkdir -p $(@D) && rm -f $(@D)/onnx-*.stamp && touch $@

$(LIBRARY): $(CORE_OBJECTS) | $(THIRD_PARTY_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) -shared $(call soname,$(SONAME)) $(HIDE_ARCHIVES) $^ $(CORE_LIBS) -o $@
	@ln -sf $(@F) $(@D)/$(SONAME)

all: $(LIBRARY)

# The core's suites place nodes on two plugins built from one source: see tests/core/mock/plugin.c.
MOCK_PLUGINS := $(BUILD)/tests/mocks/near.so $(BUILD)/tests/mocks/far.so
RUNTIME_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/core/runtime_*_test.c))

$(MOCK_PLUGINS): $(BUILD)/tests/mocks/%.so: tests/core/mock/plugin.c $(wildcard core/include/plait/*)
	@mkdir -p $(@D)
	$(COMPILE) -shared -DMOCK_IS_FAR=$(if $(filter far,$*),1,0) -DBUILD_DIR='"$(BUILD)"' $< -ldl -o $@

$(RUNTIME_TESTS): $(call objects,tests/core/mock/probe.c) | $(MOCK_PLUGINS)
