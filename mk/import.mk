$(BUILD)/tests/core/import_memory_test: TEST_LIBS += -Wl,--wrap=calloc
