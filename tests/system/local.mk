script_tests += \
	tests/compat/test_releases.py \
	tests/hardware \
	tests/system/test_allocations.py \
	tests/system/test_cgroups.py \
	tests/system/test_check.py \
	tests/system/test_churn.py \
	tests/system/test_collect.py \
	tests/system/test_completion.py \
	tests/system/test_counting.py \
	tests/system/test_diagnosis.py \
	tests/system/test_daemon.py \
	tests/system/test_docs.py \
	tests/system/test_emulated_cpus.py \
	tests/system/test_encode.py \
	tests/system/test_fleet.py \
	tests/system/test_front.py \
	tests/system/test_gathering.py \
	tests/system/test_harness.py \
	tests/system/test_http.py \
	tests/system/test_kubernetes.py \
	tests/system/test_layout.py \
	tests/system/test_limits.py \
	tests/system/test_list.py \
	tests/system/test_once.py \
	tests/system/test_page.py \
	tests/system/test_pause.py \
	tests/system/test_perf_stat.py \
	tests/system/test_preset_codes.py \
	tests/system/test_presets.py \
	tests/system/test_races.py \
	tests/system/test_reload.py \
	tests/system/test_rules.py \
	tests/system/test_scheduler.py \
	tests/system/test_smoke.py \
	tests/system/test_spellings.py \
	tests/system/test_stat.py \
	tests/system/test_systemd.py \
	tests/system/test_threads.py \
	tests/system/test_top.py \
	tests/system/test_usage.py \
	tests/system/test_vendor_metrics.py \
	tests/system/test_web_config.py

EXTRA_DIST += \
	tests/system/browser.py \
	tests/system/fleet.py \
	tests/system/harness/__init__.py \
	tests/system/harness/cgroups.py \
	tests/system/harness/event_files.py \
	tests/system/harness/exposition.py \
	tests/system/harness/paths.py \
	tests/system/harness/perf.py \
	tests/system/harness/process.py \
	tests/system/harness/product.py \
	tests/system/harness/prometheus.py \
	tests/system/harness/skips.py \
	tests/system/harness/tap.py \
	tests/system/harness/workload.py \
	tests/system/harness/wrappers.py

# The harness of the system tests
TEST_EXTENSIONS = .py
PY_LOG_DRIVER = $(LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B

# A sanitizer would add page faults and instructions of its own.
noinst_PROGRAMS += tests/system/workload
tests_system_workload_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(WERROR_CFLAGS)
tests_system_workload_LDFLAGS = -Wl,-z,now
tests_system_workload_LDADD =

# The ring reader on a real kernel
noinst_PROGRAMS += tests/system/ring-check
tests_system_ring_check_LDADD = libpmc.a $(DEPS_LIBS)

check_PROGRAMS += tests/system/pmcd-failing
tests_system_pmcd_failing_SOURCES = \
	$(pmcd_SOURCES) \
	tests/system/failing-allocation.c \
	tests/unit/support/allocations.c
tests_system_pmcd_failing_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=front_load_filter
tests_system_pmcd_failing_LDADD = $(PRODUCT_LIBS)

# Terminals and stand-ins, for stat, top and the page
EXTRA_DIST += \
	tests/system/recordings \
	tests/system/stand_in.py \
	tests/system/terminal.py
if HAVE_CHECK
check_PROGRAMS += tests/system/simulated-host
endif

# A pmcd whose front breaks the rules, and a runtime that refuses a system call
noinst_PROGRAMS += tests/system/pmcd-rogue
check_PROGRAMS += tests/system/refusing
tests_system_pmcd_rogue_SOURCES = $(pmcd_SOURCES) tests/system/rogue-front.c
tests_system_pmcd_rogue_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=front_confine,--wrap=message_send
tests_system_pmcd_rogue_LDADD = $(PRODUCT_LIBS)
tests_system_refusing_LDADD = $(DEPS_LIBS)
