WARNING_CFLAGS = -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith \
	-Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition

AM_CPPFLAGS = -include build-config.h -I$(top_srcdir) -I$(top_builddir) $(DEPS_CFLAGS) \
	$(CHECK_CFLAGS) -DSYSCONFDIR='"$(sysconfdir)"' -DPKGDATADIR='"$(pkgdatadir)"' \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"'
# Without the PLT, a call into a library touches one cold page less.
AM_CFLAGS = -std=gnu11 -pthread -fno-plt $(WARNING_CFLAGS) $(WERROR_CFLAGS) $(SANITIZER_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed

noinst_LIBRARIES = libpmc.a libdaemon.a
PRODUCT_LIBS = libdaemon.a libpmc.a $(DEPS_LIBS)

BUILT_SOURCES =
CLEANFILES =
EXTRA_PROGRAMS =
EXTRA_DIST =
noinst_PROGRAMS =
libpmc_a_SOURCES =
libdaemon_a_SOURCES =
script_tests =
unit_tests =

# Each tests/unit/test-NAME.c is one program. Every test speaks TAP.
check_LIBRARIES =
check_PROGRAMS =
TESTS = $(script_tests)
LDADD = libtest.a $(PRODUCT_LIBS) $(CHECK_LIBS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_TESTS_ENVIRONMENT = export PMCD_SRCDIR='$(abs_top_srcdir)' PMCD_BUILDDIR='$(abs_top_builddir)';

if HAVE_CHECK
check_LIBRARIES += libtest.a
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif

EXTRA_DIST += \
	$(script_tests) \
	.dockerignore \
	Containerfile \
	LICENSE \
	README.md \
	bootstrap \
	conf/pmcd.yaml \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/pmcd-exporter-events.copyright \
	debian/rules \
	debian/source/format \
	systemd/pmcd-exporter.service.in \
	systemd/pmcd-exporter.socket

# The program and its service
bin_PROGRAMS = pmcd
pmcd_SOURCES = daemon/cli/main.c
pmcd_LDADD = $(PRODUCT_LIBS)

# Paths are filled in by make, as configure leaves ${prefix} unexpanded.
FILL_IN_PATHS = $(SED) -e 's|@bindir[@]|$(bindir)|g' -e 's|@sysconfdir[@]|$(sysconfdir)|g' \
	-e 's|@pkgdatadir[@]|$(pkgdatadir)|g' -e 's|@PACKAGE_VERSION[@]|$(PACKAGE_VERSION)|g'

docs/pmcd.8: docs/pmcd.8.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FILL_IN_PATHS) $(srcdir)/docs/pmcd.8.in >$@

systemd/pmcd-exporter.service: systemd/pmcd-exporter.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FILL_IN_PATHS) $(srcdir)/systemd/pmcd-exporter.service.in >$@

nodist_man8_MANS = docs/pmcd.8
noinst_DATA = systemd/pmcd-exporter.service
if INSTALL_UNITS
systemdsystemunit_DATA = systemd/pmcd-exporter.service systemd/pmcd-exporter.socket
endif
CLEANFILES += docs/pmcd.8 systemd/pmcd-exporter.service

# The config and its page
docs/pmcd.yaml.5: docs/pmcd.yaml.5.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(FILL_IN_PATHS) $(srcdir)/docs/pmcd.yaml.5.in >$@

nodist_man5_MANS = docs/pmcd.yaml.5
CLEANFILES += docs/pmcd.yaml.5

# The user's config is never replaced, and is removed only if it is still the shipped one.
INSTALLED_CONFIG = $(DESTDIR)$(sysconfdir)/pmcd/pmcd.yaml

.PHONY: install-config uninstall-config
install-config:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)/pmcd/conf.d'
	test -e '$(INSTALLED_CONFIG)' || test -L '$(INSTALLED_CONFIG)' || \
		$(INSTALL_DATA) $(srcdir)/conf/pmcd.yaml '$(INSTALLED_CONFIG)'

uninstall-config:
	if cmp -s $(srcdir)/conf/pmcd.yaml '$(INSTALLED_CONFIG)'; then rm '$(INSTALLED_CONFIG)'; fi

install-data-local: install-config install-event-files
uninstall-local: uninstall-config uninstall-event-files

# Packaging
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/pmcd

check-install: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/package/test_install.py

check-bare-debian: check-debian-12 check-debian-13

check-debian-11:
	$(srcdir)/tests/package/bare-debian 11 run boot

check-debian-12:
	$(srcdir)/tests/package/bare-debian 12

check-debian-13:
	$(srcdir)/tests/package/bare-debian 13

check-linux-5.10: all
	$(srcdir)/tests/package/boot-debian 11 $(abs_builddir)/pmcd$(EXEEXT)

check-container: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/package/test_container.py

.PHONY: check-install check-bare-debian check-debian-11 check-debian-12 check-debian-13 \
	check-linux-5.10 check-container

# Each folder lists its own files and rules.
include lib/base/local.mk
include lib/kernel/local.mk
include lib/cpu/local.mk
include lib/host/local.mk
include lib/count/local.mk
include lib/tasks/local.mk
include lib/events/local.mk
include lib/bpf/local.mk
include daemon/log/local.mk
include daemon/formula/local.mk
include daemon/config/local.mk
include daemon/metrics/local.mk
include daemon/plan/local.mk
include daemon/collect/local.mk
include daemon/format/local.mk
include daemon/figures/local.mk
include daemon/http/local.mk
include daemon/service/local.mk
include daemon/cli/local.mk
include daemon/cli/stat/local.mk
include daemon/top/local.mk
include conf/local.mk
include conf/presets/local.mk
include event-files/local.mk
include docs/local.mk
include tests/local.mk
include tests/unit/local.mk
include tests/system/local.mk
include tests/vendor/local.mk
include tests/fuzz/local.mk
include tests/bench/local.mk
