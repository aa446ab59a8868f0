EXTRA_DIST += \
	tests/bench/chart.py \
	tests/bench/crowds.py \
	tests/bench/delays.py \
	tests/bench/figures.py \
	tests/bench/growth.py \
	tests/bench/keys.py \
	tests/bench/loads.py \
	tests/bench/peers.py \
	tests/bench/programs.py \
	tests/bench/reference.py \
	tests/bench/run.py \
	tests/bench/switches.py

EXTRA_PROGRAMS += tests/bench/cgroups-load
tests_bench_cgroups_load_LDADD =
CLEANFILES += tests/bench/cgroups-load$(EXEEXT)

# The benchmark: make bench BENCH_FLAGS='--only scrape'
bench_programs = tests/bench/floor tests/bench/remote-read tests/bench/scale
if HAVE_ISAL
bench_programs += tests/bench/floor-libdeflate
endif
EXTRA_PROGRAMS += $(bench_programs)
CLEANFILES += $(bench_programs) performance.svg

tests_bench_floor_LDADD = $(PRODUCT_LIBS)
tests_bench_floor_libdeflate_SOURCES = tests/bench/floor.c daemon/http/gzip-libdeflate.c
tests_bench_floor_libdeflate_LDADD = libpmc.a $(DEPS_LIBS)
tests_bench_remote_read_LDADD = libpmc.a $(DEPS_LIBS)
tests_bench_scale_SOURCES = \
	tests/bench/scale.c \
	tests/bench/stopwatch.c \
	tests/bench/stopwatch.h \
	tests/unit/support/allocations.c

.PHONY: bench
# `all` runs a make of its own, which must be done with the libraries before another begins.
bench: all
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) tests/bench/cgroups-load$(EXEEXT) $(bench_programs)
	$(AM_V_at)$(AM_TESTS_ENVIRONMENT) $(PYTHON) $(srcdir)/tests/bench/run.py $(BENCH_FLAGS)
