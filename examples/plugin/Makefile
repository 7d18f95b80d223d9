# Builds against an installed plait, of which a plugin needs only the headers.
CFLAGS ?= -O2 -Wall -Wextra

example.so: example.c
	$(CC) $(CFLAGS) $(shell pkg-config --cflags plait) -fPIC -fvisibility=hidden -shared $< -o $@

.PHONY: test
test: example.so
	plait test --plugin $<
