CONFORMANCE ?= ../shared/conformance

.PHONY: bench-sweep
bench-sweep: python $(addsuffix /ready,$(filter build/%,$(BENCH_VENV)))
bench-sweep: ## Look for slow corners beside LiteRT; takes PARTS, ONLY and BELOW
	@PYTHONPATH=$(PYTHON_DIR) $(BENCH_VENV)/bin/python -m bench.sweep --build $(BUILD) \
		--published $(PUBLISHED) --conformance $(CONFORMANCE) $(if $(PARTS),--parts $(PARTS)) \
		$(if $(ONLY),--only '$(ONLY)') $(if $(BELOW),--below $(BELOW))
