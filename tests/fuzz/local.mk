EXTRA_DIST += \
	tests/fuzz/corpus \
	tests/fuzz/entry.c \
	tests/fuzz/run

# The corpus is replayed by make check, and grown by make fuzz.
check_PROGRAMS += tests/fuzz/replay
TESTS += tests/fuzz/replay
tests_fuzz_replay_SOURCES = tests/fuzz/replay.c $(fuzz_sources) tests/fuzz/fuzz.h
tests_fuzz_replay_LDADD = $(PRODUCT_LIBS)
fuzz_sources = \
	tests/fuzz/config.c \
	tests/fuzz/events.c \
	tests/fuzz/front.c \
	tests/fuzz/fuzz.c \
	tests/fuzz/kernel-text.c \
	tests/fuzz/ring.c \
	tests/fuzz/small-syntax.c

FUZZ_CC = clang
FUZZ_CFLAGS = -std=gnu11 -pthread -O1 -g -fno-omit-frame-pointer \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS = 600
FUZZ_TARGETS =
fuzz_objects = $(addprefix fuzz/,$(libpmc_a_OBJECTS) $(filter-out daemon/cli/%, \
	$(libdaemon_a_OBJECTS)) $(fuzz_sources:.c=.o) tests/fuzz/entry.o)

# The ordinary object stands in for the headers that a source depends on.
fuzz/%.o: %.c %.o
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		$(FUZZ_CC) $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) $(FUZZ_CFLAGS) -c -o $@ $<

fuzz/fuzzer: $(fuzz_objects)
	$(AM_V_GEN)$(FUZZ_CC) $(FUZZ_CFLAGS) $(LDFLAGS) -o $@ $^ $(DEPS_LIBS) $(LIBS)

fuzz: all
	$(MAKE) $(AM_MAKEFLAGS) fuzz/fuzzer
	$(srcdir)/tests/fuzz/run fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

clean-fuzz:
	rm -rf fuzz

clean-local: clean-fuzz
.PHONY: fuzz clean-fuzz
