WARNING_CFLAGS = -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith \
	-Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition

AM_CPPFLAGS = -include build-config.h -I$(top_srcdir) -I$(top_builddir) $(DEPS_CFLAGS) \
	$(CHECK_CFLAGS) -DSYSCONFDIR='"$(sysconfdir)"' -DPKGDATADIR='"$(pkgdatadir)"'
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(WERROR_CFLAGS) $(SANITIZER_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed

noinst_LIBRARIES = libpmc.a libdaemon.a
libpmc_a_SOURCES =
libdaemon_a_SOURCES =
nodist_libpmc_a_SOURCES =
nodist_libdaemon_a_SOURCES =
PRODUCT_LIBS = libdaemon.a libpmc.a $(DEPS_LIBS)

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE
EXTRA_PROGRAMS =

# Each tests/unit/test-NAME.c is one program. Every test speaks TAP.
unit_tests =
script_tests =
check_LIBRARIES =
check_PROGRAMS =
TESTS = $(script_tests)
libtest_a_SOURCES =
LDADD = libtest.a $(PRODUCT_LIBS) $(CHECK_LIBS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_TESTS_ENVIRONMENT = export PMCD_SRCDIR='$(abs_top_srcdir)' PMCD_BUILDDIR='$(abs_top_builddir)';

if HAVE_CHECK
check_LIBRARIES += libtest.a
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif

include mk/core.am
include mk/events.am
include mk/tables.am
include mk/config.am
include mk/presets.am
include mk/export.am
include mk/service.am
include mk/infra.am
include mk/tasks.am
include mk/cgroup.am
include mk/sample.am
include mk/fleet.am
include mk/bench.am
include mk/faults.am

