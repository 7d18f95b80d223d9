# The loop that generates tokens with a language model.
GENERATE_LIBRARY := $(BUILD)/lib/libplait-generate.so
GENERATE_OBJECTS := $(call objects,$(call sources,bindings/generate) base/arena.c)
INSTALL_LIBRARIES += $(GENERATE_LIBRARY)

$(addprefix $(BUILD)/obj/,bindings/generate/%.o bindings/python/%.o examples/generate.o \
	tests/bindings/generate_%.o): INCLUDES += -Ibindings/generate/include

$(GENERATE_LIBRARY): $(GENERATE_OBJECTS) $(LIBRARY)
	$(LINK) -shared $(call soname,$(@F)) $(call rpath,) $^ -lm -o $@

all: $(GENERATE_LIBRARY)
$(PYTHON_EXTENSION) $(BUILD)/tests/bindings/generate_test: $(GENERATE_OBJECTS)
$(EXAMPLE_DIR)/generate: $(GENERATE_LIBRARY)

# llama.cpp is compiled for this CPU as it is installed.
CHAT_MODELS ?= build/bench/chat
CHAT_EXPORT_VENV ?= build/venv/chat-export
CHAT_VENV ?= build/venv/chat
build/venv/chat-export/ready: bench/chat/requirements-export.txt
build/venv/chat/ready: bench/chat/requirements.txt
build/venv/chat/ready: export CMAKE_ARGS := -DGGML_NATIVE=ON -DLLAVA_BUILD=OFF

.PHONY: chat-models bench-chat
chat-models: $(addsuffix /ready,$(filter build/%,$(CHAT_EXPORT_VENV)))
chat-models: ## Export two language models as .litertlm and GGUF; takes MODELS
	$(CHAT_EXPORT_VENV)/bin/python -m bench.chat.export $(CHAT_MODELS) $(MODELS)

bench-chat: python chat-models $(addsuffix /ready,$(filter build/%,$(CHAT_VENV)))
bench-chat: ## Race LiteRT-LM and llama.cpp on them; takes MODELS and THREADS
	@PYTHONPATH=$(PYTHON_DIR) $(CHAT_VENV)/bin/python -m bench.chat.race $(CHAT_MODELS) $(MODELS) \
		$(if $(THREADS),--threads $(THREADS))
