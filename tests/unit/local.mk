libtest_a_SOURCES = \
	tests/unit/support/loading.c \
	tests/unit/support/loading.h \
	tests/unit/support/models.c \
	tests/unit/support/models.h \
	tests/unit/support/resolver.c \
	tests/unit/support/resolver.h \
	tests/unit/support/rig.c \
	tests/unit/support/rig.h \
	tests/unit/support/scrape.c \
	tests/unit/support/scrape.h \
	tests/unit/support/scraper.h \
	tests/unit/support/sim-cgroups.c \
	tests/unit/support/sim-cgroups.h \
	tests/unit/support/sim-machines.c \
	tests/unit/support/sim-tasks.c \
	tests/unit/support/sim-tasks.h \
	tests/unit/support/sim.c \
	tests/unit/support/sim.h \
	tests/unit/support/spelled-labels.c \
	tests/unit/support/spelled-labels.h \
	tests/unit/support/suite.c \
	tests/unit/support/suite.h \
	tests/unit/support/task-rig.h

unit_tests += \
	tests/unit/test-base \
	tests/unit/test-bpf-counters \
	tests/unit/test-bpf-ledger \
	tests/unit/test-catalog-libpfm \
	tests/unit/test-catalog-sysfs \
	tests/unit/test-catalog \
	tests/unit/test-cgroup-news \
	tests/unit/test-cgroup-paths \
	tests/unit/test-cgroup-scope \
	tests/unit/test-config-files \
	tests/unit/test-config-yaml \
	tests/unit/test-config \
	tests/unit/test-costs \
	tests/unit/test-counting \
	tests/unit/test-cpu \
	tests/unit/test-domains \
	tests/unit/test-drivers \
	tests/unit/test-encoders \
	tests/unit/test-event-files \
	tests/unit/test-export \
	tests/unit/test-exposition \
	tests/unit/test-faults \
	tests/unit/test-fit \
	tests/unit/test-formula \
	tests/unit/test-http \
	tests/unit/test-models \
	tests/unit/test-plan \
	tests/unit/test-presets \
	tests/unit/test-probe \
	tests/unit/test-refusals \
	tests/unit/test-reload \
	tests/unit/test-sampling \
	tests/unit/test-service \
	tests/unit/test-simulation-limits \
	tests/unit/test-simulation \
	tests/unit/test-status \
	tests/unit/test-tables-libpfm \
	tests/unit/test-tables \
	tests/unit/test-task-files \
	tests/unit/test-task-match \
	tests/unit/test-task-scopes \
	tests/unit/test-topdown \
	tests/unit/test-topology \
	tests/unit/test-uncore \
	tests/unit/test-vendor-metrics

EXTRA_DIST += \
	tests/unit/data/encodings.tsv \
	tests/unit/data/libpfm-disagreements.tsv

# Faults, and the whole daemon against a ground truth
tests_unit_test_faults_SOURCES = \
	tests/unit/test-faults.c \
	tests/unit/support/allocations.c \
	tests/unit/support/allocations.h
tests_unit_test_faults_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=open,--wrap=openat,--wrap=opendir,--wrap=read

tests_unit_test_costs_SOURCES = tests/unit/test-costs.c tests/unit/support/allocations.c
tests_unit_test_costs_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=opendir
