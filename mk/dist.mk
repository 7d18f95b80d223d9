DIST := build/plait-$(VERSION).tar.gz

.PHONY: dist
dist: ## Pack the last commit as build/plait-VERSION.tar.gz
	@mkdir -p $(dir $(DIST))
	git archive --prefix=plait-$(VERSION)/ --output=$(DIST) HEAD
