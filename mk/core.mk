LIBRARY := $(BUILD)/lib/libplait.so
CORE_OBJECTS := $(call objects,$(call sources,core))
CORE_LIBS := -linih -lcjson -ldl -lm -pthread

$(BUILD)/obj/core/%.o: INCLUDES += -Icore

$(LIBRARY): $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,libplait.so $^ $(CORE_LIBS) -o $@

all: $(LIBRARY)
