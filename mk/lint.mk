LINT_DIR := $(BUILD)/lint
LINT_VENV ?= build/venv/lint
FILES ?= $(shell find $(filter-out build,$(wildcard *)) .ci -type f -not -path '*/build/*')
C_FILES = $(filter %.c %.h %.cc,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
SHELL_FILES = $(filter %.sh .ci/run,$(FILES))

# build/venv/NAME holds the Python packages of the requirements files that it is given.
build/venv/%/ready:
	$(call announce,VENV,$(@D))python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check $(addprefix -r ,$^)
	@touch $@
build/venv/lint/ready: .ci/requirements.txt

# The first command that make would compile each file with, here or else for the other CPU family.
$(LINT_DIR)/compile_commands.json: FORCE
	@mkdir -p $(@D)
	@for cross in '' $(filter-out $(ARCH),aarch64 x86_64); do \
		$(MAKE) --dry-run --always-make CROSS=$$cross programs; done | \
		awk -v directory='$(CURDIR)' -f mk/compile_commands.awk >$@

.PHONY: programs lint lint-format lint-c lint-includes lint-python lint-shell types format
programs: all $(CLI)

lint: lint-format lint-c lint-includes lint-python lint-shell ## Run the linters on all code, or on FILES='...'

lint-format:
	@$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))

# It has no headers for macOS. `make test-systems WERROR=1` compiles those files.
lint-c: $(LINT_DIR)/compile_commands.json
	@printf '%s\n' $(filter-out base/system/darwin%,$(filter %.c,$(FILES))) | \
		xargs -r -n 4 -P $$(nproc) clang-tidy --quiet \
		--extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument \
		--extra-arg=-fno-caret-diagnostics -p $(LINT_DIR)

LAYERED := base bindings cli core kit media plugins semantics
lint-includes:
	@mkdir -p $(LINT_DIR)
	@awk -v folders='$(shell find $(LAYERED) -type d)' -f mk/includes.awk \
		$(shell find $(LAYERED) -name '*.[ch]') >$(LINT_DIR)/includes
	@tsort $(LINT_DIR)/includes >/dev/null

ruff = $(if $(PYTHON_FILES),$(LINT_VENV)/bin/ruff $(1) $(PYTHON_FILES))
lint-python types format: $(if $(filter build/%,$(LINT_VENV)),$(if $(PYTHON_FILES),$(LINT_VENV)/ready))

lint-python:
	@$(call ruff,check --quiet)
	@$(call ruff,format --quiet --diff)

lint-shell:
	@$(if $(SHELL_FILES),shellcheck $(SHELL_FILES))

types: ## Check the source's types: C with clang -Werror, Python with mypy
	$(MAKE) BUILD=build/clang CC=clang WERROR=1 all
	$(LINT_VENV)/bin/mypy $(filter-out tests/%,$(PYTHON_FILES))

format: ## Format all code, or FILES='...'
	@$(if $(C_FILES),clang-format -i $(C_FILES))
	@$(call ruff,format --quiet)
