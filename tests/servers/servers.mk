# `make test-servers` runs tests/servers/ against real servers: see tests/servers/run.
# SERVERS_PROGRAM is the build under test, and SERVERS_TESTS holds arguments for pytest.

SERVERS_PROGRAM ?= build/dqview

.PHONY: test-servers
test-servers: $(SERVERS_PROGRAM)
	SERVERS_PROGRAM=$< tests/servers/run $(SERVERS_TESTS)
