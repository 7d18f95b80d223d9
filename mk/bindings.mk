# onert's C API, under the library's present name and its former one.
NNFW_LIBRARY := $(BUILD)/lib/libonert.so
NNFW_FORMER := $(BUILD)/lib/libnnfw-dev.so
INSTALL_LIBRARIES += $(NNFW_LIBRARY) $(NNFW_FORMER)
INSTALL_HEADERS += $(wildcard bindings/nnfw/include/*.h)

$(NNFW_LIBRARY) $(NNFW_FORMER): $(call objects,$(call sources,bindings/nnfw)) $(LIBRARY)
	$(LINK) -shared -Wl,-soname,$(@F),-rpath,'$$ORIGIN' $^ -o $@

all: $(NNFW_LIBRARY) $(NNFW_FORMER)

NNFW_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bindings/nnfw_*_test.c))
$(BUILD)/obj/tests/bindings/%.o $(BUILD)/obj/examples/nnfw/%.o: PART_FLAGS += -Ibindings/nnfw/include
$(NNFW_TESTS): $(call objects,tests/bindings/nnfw_models.c) $(NNFW_LIBRARY)
$(NNFW_TESTS): TEST_LIBS += $(NNFW_LIBRARY) -Wl,-rpath,'$$ORIGIN/../../lib'
programs: $(call objects,examples/nnfw/run.c)
