# The fault tests run three more builds of the program: two with tests/faults/inject.c linked in, and
# one under ThreadSanitizer. `make faults` runs only these tests. With FAULT_SWEEP=1 they try every
# moment in place of a seeded sample.

PROGRAM_SOURCES := tui/main.c $(TUI_SOURCES) $(LIBRARY_SOURCES)
FAULT_TESTS := $(filter build/test/tests/faults/%,$(TESTS))
THREAD_SANITIZE := -Og -g1 -fsanitize=thread

.PHONY: faults
faults: $(FAULT_TESTS:=.run)

build/faults/fast: $(call release,tests/faults/inject.c $(PROGRAM_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(PROGRAM_LIBS) -o $@

build/faults/sanitized: $(call release,tests/faults/inject.c) $(call sanitized,$(PROGRAM_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(LDFLAGS) $^ $(PROGRAM_LIBS) -o $@

build/tsan/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) $(THREAD_SANITIZE) -c $< -o $@

build/tsan/dqview: $(PROGRAM_SOURCES:%.c=build/tsan/%.o)
	$(CC) $(THREAD_SANITIZE) $(LDFLAGS) $^ $(PROGRAM_LIBS) -o $@

# The browser's threads are driven by its own test.
build/tsan/tasks_test: $(patsubst %.c,build/tsan/%.o,tests/tui/actions/tasks_test.c \
		$(SUPPORT_SOURCES) $(TUI_SOURCES) $(LIBRARY_SOURCES))
	$(CC) $(THREAD_SANITIZE) $(LDFLAGS) $^ $(PROGRAM_LIBS) -lcmocka -o $@

build/test/everything.a: build/test/tests/faults/faults.o
$(FAULT_TESTS:=.run): build/faults/fast build/faults/sanitized
build/test/tests/faults/threads_test.run: build/tsan/dqview build/tsan/tasks_test

-include $(shell find build/tsan -name '*.d' 2>/dev/null)
