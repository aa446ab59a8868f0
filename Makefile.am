WARNING_CFLAGS = -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith \
	-Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition

AM_CPPFLAGS = -include build-config.h -I$(top_srcdir) -I$(top_builddir) $(DEPS_CFLAGS) \
	$(CHECK_CFLAGS) -DSYSCONFDIR='"$(sysconfdir)"' -DPKGDATADIR='"$(pkgdatadir)"'
# Without the PLT, a call into a library touches one cold page less.
AM_CFLAGS = -std=gnu11 -pthread -fno-plt $(WARNING_CFLAGS) $(WERROR_CFLAGS) $(SANITIZER_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed

noinst_LIBRARIES = libpmc.a libdaemon.a
PRODUCT_LIBS = libdaemon.a libpmc.a $(DEPS_LIBS)

BUILT_SOURCES =
CLEANFILES =
EXTRA_PROGRAMS =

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

libpmc_a_SOURCES = \
	lib/base/arena.c \
	lib/base/arena.h \
	lib/base/buffer.c \
	lib/base/buffer.h \
	lib/base/carve.h \
	lib/base/cpuset.c \
	lib/base/cpuset.h \
	lib/base/directory.c \
	lib/base/directory.h \
	lib/base/error.c \
	lib/base/error.h \
	lib/base/file.c \
	lib/base/file.h \
	lib/base/macros.h \
	lib/base/map.c \
	lib/base/map.h \
	lib/base/pattern.c \
	lib/base/pattern.h \
	lib/base/text.c \
	lib/base/text.h \
	lib/base/thread.c \
	lib/base/thread.h \
	lib/bpf/layout.h \
	lib/bpf/ledger.c \
	lib/bpf/ledger.h \
	lib/bpf/loader.c \
	lib/bpf/loader.h \
	lib/bpf/meter.c \
	lib/bpf/meter.h \
	lib/count/core-timer.c \
	lib/count/core-timer.h \
	lib/count/counter.c \
	lib/count/counter.h \
	lib/count/diagnose.c \
	lib/count/diagnose.h \
	lib/count/hotplug-check.c \
	lib/count/hotplug-check.h \
	lib/count/ring.c \
	lib/count/ring.h \
	lib/count/sample.c \
	lib/count/sample.h \
	lib/count/scale.c \
	lib/count/scale.h \
	lib/cpu/architectural.c \
	lib/cpu/architectural.h \
	lib/cpu/capacity.c \
	lib/cpu/capacity.h \
	lib/cpu/constraints.c \
	lib/cpu/constraints.h \
	lib/cpu/cpuid.c \
	lib/cpu/cpuid.h \
	lib/cpu/designs.c \
	lib/cpu/designs.h \
	lib/cpu/encode.c \
	lib/cpu/encode.h \
	lib/cpu/encoder.c \
	lib/cpu/encoder.h \
	lib/cpu/encoding.c \
	lib/cpu/encoding.h \
	lib/cpu/evtsel.c \
	lib/cpu/features.c \
	lib/cpu/features.h \
	lib/cpu/fit.c \
	lib/cpu/fit.h \
	lib/cpu/identity.h \
	lib/cpu/models.c \
	lib/cpu/models.h \
	lib/cpu/modifiers.c \
	lib/cpu/modifiers.h \
	lib/cpu/netburst.c \
	lib/cpu/rotation.c \
	lib/cpu/rotation.h \
	lib/cpu/table.c \
	lib/cpu/table.h \
	lib/events/catalog.c \
	lib/events/catalog.h \
	lib/events/entry.h \
	lib/events/event.h \
	lib/events/finding.c \
	lib/events/finding.h \
	lib/events/finish.c \
	lib/events/finish.h \
	lib/events/resolve.c \
	lib/events/search.c \
	lib/events/search.h \
	lib/events/terms.c \
	lib/events/terms.h \
	lib/events/typo.c \
	lib/events/sources/builtin.c \
	lib/events/sources/builtin.h \
	lib/events/sources/core-names.c \
	lib/events/sources/core.c \
	lib/events/sources/core.h \
	lib/events/sources/event-file.c \
	lib/events/sources/event-file.h \
	lib/events/sources/fallback.c \
	lib/events/sources/fallback.h \
	lib/events/sources/files.c \
	lib/events/sources/files.h \
	lib/events/sources/libpfm-environment.c \
	lib/events/sources/libpfm-environment.h \
	lib/events/sources/libpfm-models.c \
	lib/events/sources/libpfm-models.h \
	lib/events/sources/libpfm.h \
	lib/events/sources/mapfile.c \
	lib/events/sources/mapfile.h \
	lib/events/sources/source.c \
	lib/events/sources/source.h \
	lib/events/sources/sysfs.c \
	lib/events/sources/sysfs.h \
	lib/events/sources/table-match.c \
	lib/events/sources/table-match.h \
	lib/events/sources/tracepoint.c \
	lib/events/sources/tracepoint.h \
	lib/events/syntax/generic-names.c \
	lib/events/syntax/generic-names.h \
	lib/events/syntax/modifier-words.c \
	lib/events/syntax/modifier-words.h \
	lib/events/syntax/spelling.c \
	lib/events/syntax/spelling.h \
	lib/host/capacity.c \
	lib/host/capacity.h \
	lib/host/cgroup-glob.c \
	lib/host/cgroup-glob.h \
	lib/host/cgroup-identity.c \
	lib/host/cgroup-identity.h \
	lib/host/cgroup-mount.c \
	lib/host/cgroup-mount.h \
	lib/host/cgroup-tree.c \
	lib/host/cgroup-tree.h \
	lib/host/detect.c \
	lib/host/detect.h \
	lib/host/host.c \
	lib/host/host.h \
	lib/host/pmu-arm.c \
	lib/host/pmu-arm.h \
	lib/host/pmu-assumed.c \
	lib/host/pmu-assumed.h \
	lib/host/pmu.c \
	lib/host/pmu.h \
	lib/host/privilege.c \
	lib/host/privilege.h \
	lib/host/topology.c \
	lib/host/topology.h \
	lib/host/tracefs.c \
	lib/host/tracefs.h \
	lib/kernel/bpf.h \
	lib/kernel/kernel.h \
	lib/kernel/linux.c \
	lib/tasks/parse.c \
	lib/tasks/parse.h \
	lib/tasks/procfs.c \
	lib/tasks/procfs.h \
	lib/tasks/refresh.c \
	lib/tasks/table.c \
	lib/tasks/table.h \
	lib/tasks/timed-read.c \
	lib/tasks/timed-read.h \
	lib/tasks/watch.c \
	lib/tasks/watch.h

libdaemon_a_SOURCES = \
	daemon/cli/check-json.c \
	daemon/cli/check-print.h \
	daemon/cli/check-text.c \
	daemon/cli/check.c \
	daemon/cli/cli.c \
	daemon/cli/cli.h \
	daemon/cli/describe-host.c \
	daemon/cli/describe-host.h \
	daemon/cli/describe.c \
	daemon/cli/describe.h \
	daemon/cli/encode.c \
	daemon/cli/invocation.h \
	daemon/cli/list-presets.c \
	daemon/cli/list-presets.h \
	daemon/cli/list-print.c \
	daemon/cli/list-print.h \
	daemon/cli/list.c \
	daemon/cli/once-child.c \
	daemon/cli/once-child.h \
	daemon/cli/once.c \
	daemon/cli/options-table.c \
	daemon/cli/options-table.h \
	daemon/cli/options.c \
	daemon/cli/options.h \
	daemon/cli/probe-findings.c \
	daemon/cli/probe-findings.h \
	daemon/cli/probe-host.c \
	daemon/cli/probe-self-test.c \
	daemon/cli/probe.c \
	daemon/cli/reload.c \
	daemon/cli/serve.c \
	daemon/collect/apply.c \
	daemon/collect/apply.h \
	daemon/collect/changes.h \
	daemon/collect/claim.c \
	daemon/collect/claim.h \
	daemon/collect/collector-state.h \
	daemon/collect/collector.c \
	daemon/collect/collector.h \
	daemon/collect/discovery.c \
	daemon/collect/discovery.h \
	daemon/collect/executor.c \
	daemon/collect/executor.h \
	daemon/collect/group-state.h \
	daemon/collect/group.c \
	daemon/collect/group.h \
	daemon/collect/handover.c \
	daemon/collect/handover.h \
	daemon/collect/health.c \
	daemon/collect/health.h \
	daemon/collect/inventory.c \
	daemon/collect/inventory.h \
	daemon/collect/provider.h \
	daemon/collect/report.c \
	daemon/collect/report.h \
	daemon/collect/rescan.c \
	daemon/collect/rescan.h \
	daemon/collect/sample-series.c \
	daemon/collect/sample-series.h \
	daemon/collect/scan.c \
	daemon/collect/scan.h \
	daemon/collect/schedule.c \
	daemon/collect/schedule.h \
	daemon/collect/source.c \
	daemon/collect/source.h \
	daemon/collect/stage.c \
	daemon/collect/stage.h \
	daemon/collect/status.c \
	daemon/collect/status.h \
	daemon/collect/tally.c \
	daemon/collect/tally.h \
	daemon/collect/target.c \
	daemon/collect/target.h \
	daemon/collect/providers/bpf-counters.c \
	daemon/collect/providers/bpf-counters.h \
	daemon/collect/providers/bpf.c \
	daemon/collect/providers/bpf.h \
	daemon/collect/providers/perf-hybrid.c \
	daemon/collect/providers/perf-read.c \
	daemon/collect/providers/perf-source.h \
	daemon/collect/providers/perf.c \
	daemon/collect/providers/perf.h \
	daemon/collect/providers/sampling.c \
	daemon/collect/providers/sampling.h \
	daemon/collect/scopes/all.c \
	daemon/collect/scopes/all.h \
	daemon/collect/scopes/cgroup-backend.c \
	daemon/collect/scopes/cgroup-backend.h \
	daemon/collect/scopes/cgroup-bpf.c \
	daemon/collect/scopes/cgroup-kernel.c \
	daemon/collect/scopes/cgroup.c \
	daemon/collect/scopes/cpu-sources.c \
	daemon/collect/scopes/cpu-sources.h \
	daemon/collect/scopes/cpu.c \
	daemon/collect/scopes/pool.c \
	daemon/collect/scopes/process.c \
	daemon/collect/scopes/scope.h \
	daemon/collect/scopes/system.c \
	daemon/collect/scopes/task-cgroups.c \
	daemon/collect/scopes/task-cgroups.h \
	daemon/collect/scopes/task-match.c \
	daemon/collect/scopes/task-match.h \
	daemon/collect/scopes/task-newcomers.c \
	daemon/collect/scopes/task-newcomers.h \
	daemon/collect/scopes/task-scope.c \
	daemon/collect/scopes/task-scope.h \
	daemon/collect/scopes/task-threads.c \
	daemon/collect/scopes/task-threads.h \
	daemon/collect/scopes/thread.c \
	daemon/collect/scopes/uncore.c \
	daemon/config/config.c \
	daemon/config/config.h \
	daemon/config/counters.c \
	daemon/config/digest.c \
	daemon/config/digest.h \
	daemon/config/duration.c \
	daemon/config/duration.h \
	daemon/config/events.c \
	daemon/config/flags.c \
	daemon/config/group.c \
	daemon/config/include.c \
	daemon/config/listen.c \
	daemon/config/listen.h \
	daemon/config/load.c \
	daemon/config/load.h \
	daemon/config/loader.c \
	daemon/config/loader.h \
	daemon/config/metrics.c \
	daemon/config/origin.c \
	daemon/config/origin.h \
	daemon/config/preset.c \
	daemon/config/preset.h \
	daemon/config/sample.c \
	daemon/config/scope.h \
	daemon/config/targets.c \
	daemon/config/yaml-syntax.c \
	daemon/config/yaml-syntax.h \
	daemon/config/yaml-tree.c \
	daemon/config/yaml-tree.h \
	daemon/config/yaml-value.c \
	daemon/config/yaml-value.h \
	daemon/format/format.h \
	daemon/format/formats.c \
	daemon/format/formats.h \
	daemon/format/json.c \
	daemon/format/json.h \
	daemon/format/lines.c \
	daemon/format/lines.h \
	daemon/format/number.c \
	daemon/format/number.h \
	daemon/format/openmetrics.c \
	daemon/format/prometheus.c \
	daemon/formula/evaluate.c \
	daemon/formula/formula.h \
	daemon/formula/parse.c \
	daemon/formula/step.h \
	daemon/http/accept.c \
	daemon/http/accept.h \
	daemon/http/auth.c \
	daemon/http/backend.h \
	daemon/http/bcrypt.c \
	daemon/http/bcrypt.h \
	daemon/http/body.c \
	daemon/http/body.h \
	daemon/http/client.c \
	daemon/http/gzip.h \
	daemon/http/http.c \
	daemon/http/http.h \
	daemon/http/listener.c \
	daemon/http/page.c \
	daemon/http/page.h \
	daemon/http/reply.c \
	daemon/http/routes.c \
	daemon/http/server.c \
	daemon/http/server.h \
	daemon/http/status-json.c \
	daemon/http/status-json.h \
	daemon/http/tls.c \
	daemon/http/tls.h \
	daemon/http/web-config.c \
	daemon/http/web-config.h \
	daemon/http/web-load.c \
	daemon/http/web-load.h \
	daemon/http/web-reader.c \
	daemon/http/web-reader.h \
	daemon/http/web-tls.c \
	daemon/log/log.c \
	daemon/log/log.h \
	daemon/metrics/family.h \
	daemon/metrics/labels.c \
	daemon/metrics/labels.h \
	daemon/metrics/record.h \
	daemon/metrics/series.c \
	daemon/metrics/series.h \
	daemon/metrics/snapshot.c \
	daemon/metrics/snapshot.h \
	daemon/metrics/status.c \
	daemon/metrics/status.h \
	daemon/plan/absence.c \
	daemon/plan/absence.h \
	daemon/plan/build.c \
	daemon/plan/build.h \
	daemon/plan/conflicts.c \
	daemon/plan/coverage.c \
	daemon/plan/draft.c \
	daemon/plan/draft.h \
	daemon/plan/errata.c \
	daemon/plan/event-set.c \
	daemon/plan/event-set.h \
	daemon/plan/fit.c \
	daemon/plan/metrics.c \
	daemon/plan/names.c \
	daemon/plan/needs.c \
	daemon/plan/needs.h \
	daemon/plan/overlap.c \
	daemon/plan/parts.c \
	daemon/plan/plan.c \
	daemon/plan/plan.h \
	daemon/plan/resolve.c \
	daemon/plan/sample.c \
	daemon/plan/trial.c \
	daemon/service/capabilities.c \
	daemon/service/capabilities.h \
	daemon/service/deployment.c \
	daemon/service/deployment.h \
	daemon/service/health.c \
	daemon/service/health.h \
	daemon/service/listeners.c \
	daemon/service/listeners.h \
	daemon/service/notify.c \
	daemon/service/notify.h \
	daemon/service/outcome.c \
	daemon/service/outcome.h \
	daemon/service/process.c \
	daemon/service/process.h \
	daemon/service/reload.c \
	daemon/service/reload.h \
	daemon/service/service.c \
	daemon/service/service.h \
	daemon/service/settings.h \
	daemon/service/watch.c \
	daemon/service/watch.h \
	daemon/service/workers.c \
	daemon/service/workers.h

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

unit_tests = \
	tests/unit/test-base \
	tests/unit/test-catalog-libpfm \
	tests/unit/test-catalog-sysfs \
	tests/unit/test-catalog \
	tests/unit/test-cgroup-counters \
	tests/unit/test-cgroup-ledger \
	tests/unit/test-cgroup-paths \
	tests/unit/test-cgroup-scope \
	tests/unit/test-config-files \
	tests/unit/test-config-yaml \
	tests/unit/test-config \
	tests/unit/test-costs \
	tests/unit/test-counting \
	tests/unit/test-cpu \
	tests/unit/test-drivers \
	tests/unit/test-encoders \
	tests/unit/test-event-files \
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
	tests/unit/test-simulation \
	tests/unit/test-status \
	tests/unit/test-tables-libpfm \
	tests/unit/test-tables \
	tests/unit/test-task-files \
	tests/unit/test-task-match \
	tests/unit/test-task-scopes \
	tests/unit/test-topology \
	tests/unit/test-uncore

script_tests = \
	tests/compat/test_releases.py \
	tests/hardware \
	tests/system/test_allocations.py \
	tests/system/test_cgroups.py \
	tests/system/test_check.py \
	tests/system/test_completion.py \
	tests/system/test_counting.py \
	tests/system/test_daemon.py \
	tests/system/test_docs.py \
	tests/system/test_emulated_cpus.py \
	tests/system/test_encode.py \
	tests/system/test_fleet.py \
	tests/system/test_harness.py \
	tests/system/test_http.py \
	tests/system/test_kubernetes.py \
	tests/system/test_layout.py \
	tests/system/test_limits.py \
	tests/system/test_list.py \
	tests/system/test_once.py \
	tests/system/test_page.py \
	tests/system/test_perf_stat.py \
	tests/system/test_presets.py \
	tests/system/test_races.py \
	tests/system/test_reload.py \
	tests/system/test_rules.py \
	tests/system/test_smoke.py \
	tests/system/test_systemd.py \
	tests/system/test_threads.py \
	tests/system/test_usage.py \
	tests/system/test_web_config.py

EXTRA_DIST = \
	$(event_tables) \
	$(page_files) \
	$(preset_files) \
	$(script_tests) \
	.dockerignore \
	Containerfile \
	LICENSE \
	README.md \
	bootstrap \
	conf/pmcd.yaml \
	daemon/config/embed-presets.awk \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/rules \
	debian/source/format \
	docs/architecture.md \
	docs/cgroups.md \
	docs/configuration.md \
	docs/counters.md \
	docs/cpu-tables.md \
	docs/events.md \
	docs/fleet.md \
	docs/lab.md \
	docs/metrics.md \
	docs/performance.md \
	docs/pmcd.8.in \
	docs/pmcd.yaml.5.in \
	docs/preset-table \
	docs/presets.md \
	docs/running.md \
	docs/security.md \
	docs/tested.md \
	docs/testing.md \
	docs/threads.md \
	docs/uncore-and-sampling.md \
	docs/images/page.png \
	docs/images/performance.svg \
	lib/bpf/program.bpf.c \
	lib/cpu/tables/tables.awk \
	systemd/pmcd-exporter.service.in \
	systemd/pmcd-exporter.socket \
	tests/compat/0c9e742 \
	tests/compat/interface.py \
	tests/lab \
	tests/run \
	tests/soak \
	tests/tally \
	tests/verdicts.sh \
	tests/bench/cgroups.py \
	tests/bench/chart.py \
	tests/bench/delays.py \
	tests/bench/figures.py \
	tests/bench/growth.py \
	tests/bench/programs.py \
	tests/bench/reference.py \
	tests/bench/run.py \
	tests/bench/switches.py \
	tests/fuzz/corpus \
	tests/fuzz/entry.c \
	tests/fuzz/run \
	tests/package/bare-debian \
	tests/package/lifecycle.sh \
	tests/package/test_api_server.py \
	tests/package/test_install.py \
	tests/package/try-in-guest \
	tests/system/browser.py \
	tests/system/fleet.py \
	tests/system/harness/__init__.py \
	tests/system/harness/cgroups.py \
	tests/system/harness/exposition.py \
	tests/system/harness/paths.py \
	tests/system/harness/perf.py \
	tests/system/harness/process.py \
	tests/system/harness/product.py \
	tests/system/harness/prometheus.py \
	tests/system/harness/skips.py \
	tests/system/harness/tap.py \
	tests/system/harness/workload.py \
	tests/system/harness/wrappers.py \
	tests/unit/data/encodings.tsv \
	tests/unit/data/libpfm-disagreements.tsv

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

install-data-local: install-config
uninstall-local: uninstall-config

# The model lists come first, and then the presets in the order in which they are listed.
preset_files = \
	conf/presets/models.yaml \
	conf/presets/ipc.yaml \
	conf/presets/branch.yaml \
	conf/presets/cache.yaml \
	conf/presets/tlb.yaml \
	conf/presets/stalls.yaml \
	conf/presets/topdown.yaml \
	conf/presets/flops.yaml \
	conf/presets/frequency.yaml \
	conf/presets/memory.yaml \
	conf/presets/power.yaml

daemon/config/preset-data.h: daemon/config/embed-presets.awk $(preset_files) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		(cd $(srcdir) && $(AWK) -f daemon/config/embed-presets.awk $(preset_files)) >$@.tmp && \
		mv $@.tmp $@

daemon/config/preset.$(OBJEXT): daemon/config/preset-data.h
CLEANFILES += daemon/config/preset-data.h

.PHONY: update-preset-table
update-preset-table: pmcd$(EXEEXT)
	$(PYTHON) $(srcdir)/docs/preset-table ./pmcd$(EXEEXT) $(srcdir)/docs/presets.md >presets.md.tmp
	mv presets.md.tmp $(srcdir)/docs/presets.md

# Event names from libpfm4
if WITH_LIBPFM
libpmc_a_SOURCES += lib/events/sources/libpfm.c
else
libpmc_a_SOURCES += lib/events/sources/libpfm-absent.c
endif

# The built-in event tables
event_tables = \
	$(srcdir)/lib/cpu/tables/architectural.tsv \
	$(srcdir)/lib/cpu/tables/atom.tsv \
	$(srcdir)/lib/cpu/tables/core2.tsv \
	$(srcdir)/lib/cpu/tables/nehalem.tsv \
	$(srcdir)/lib/cpu/tables/nehalem_uncore.tsv \
	$(srcdir)/lib/cpu/tables/netburst.tsv \
	$(srcdir)/lib/cpu/tables/p6.tsv \
	$(srcdir)/lib/cpu/tables/zen2.tsv \
	$(srcdir)/lib/cpu/tables/zen3.tsv \
	$(srcdir)/lib/cpu/tables/zen4.tsv \
	$(srcdir)/lib/cpu/tables/zen5.tsv

lib/cpu/tables/tables.inc: $(srcdir)/lib/cpu/tables/tables.awk $(event_tables)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	LC_ALL=C $(AWK) -f $(srcdir)/lib/cpu/tables/tables.awk $(event_tables) >$@.tmp && \
	mv $@.tmp $@

lib/cpu/table.$(OBJEXT): lib/cpu/tables/tables.inc
BUILT_SOURCES += lib/cpu/tables/tables.inc
CLEANFILES += lib/cpu/tables/tables.inc

# Compression and the page
if HAVE_ISAL
libdaemon_a_SOURCES += daemon/http/gzip-isal.c
else
libdaemon_a_SOURCES += daemon/http/gzip-libdeflate.c
endif

page_files = \
	daemon/http/page/icon.svg \
	daemon/http/page/index.html \
	daemon/http/page/main.js \
	daemon/http/page/model.js \
	daemon/http/page/style.css \
	daemon/http/page/view.js

# Each file becomes an array named after it, with a NUL at the end.
daemon/http/page-files.h: $(page_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && for file in $(page_files); do \
		echo "static const unsigned char $$(basename $$file | tr . _)[] = {" && \
		od -An -v -tu1 <$(srcdir)/$$file | $(SED) 's/[0-9][0-9]*/&,/g' && \
		echo '0};' || exit; \
	done >$@.new && mv $@.new $@
daemon/http/page.$(OBJEXT): daemon/http/page-files.h

BUILT_SOURCES += daemon/http/page-files.h
CLEANFILES += daemon/http/page-files.h

# The BPF back end for cgroups
if HAVE_BPF
libpmc_a_SOURCES += lib/kernel/libbpf.c
BUILT_SOURCES += lib/bpf/program.inc
endif

# The BPF object is the same for every target, and goes into the binary as a list of bytes.
lib/bpf/program.inc: lib/bpf/program.bpf.c lib/bpf/layout.h
	$(AM_V_GEN)$(MKDIR_P) lib/bpf && \
	(cd $(top_srcdir) && $(BPF_CC) -target bpfel -O2 -g -fdebug-compilation-dir=. -Wall \
		$(WERROR_CFLAGS) $(BPF_CFLAGS) -I. -c lib/bpf/program.bpf.c -o -) >$@.o && \
	$(BPF_STRIP) -g $@.o && \
	od -An -v -tu1 $@.o | $(SED) 's/[0-9][0-9]*/&,/g' >$@.new && rm $@.o && mv $@.new $@
CLEANFILES += lib/bpf/program.inc

EXTRA_PROGRAMS += tests/bench/cgroups-load
tests_bench_cgroups_load_LDADD =
CLEANFILES += tests/bench/cgroups-load$(EXEEXT)

# Examples, and files for Prometheus, Grafana and Kubernetes
prometheusdir = $(pkgdatadir)/prometheus
dist_prometheus_DATA = \
	conf/prometheus/kubernetes.yml \
	conf/prometheus/pmcd-alerts.yml \
	conf/prometheus/pmcd-rules.yml \
	conf/prometheus/prometheus.yml

examplesdir = $(pkgdatadir)/examples
dist_examples_DATA = \
	conf/examples/database-threads.yaml \
	conf/examples/pods.yaml \
	conf/examples/services.yaml

grafanadir = $(pkgdatadir)/grafana
dist_grafana_DATA = conf/grafana/pmcd.json

kubernetesdir = $(pkgdatadir)/kubernetes
dist_kubernetes_DATA = conf/kubernetes/pmcd.yaml conf/kubernetes/sys-admin-patch.yaml

check-kubernetes:
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/package/test_api_server.py

.PHONY: check-kubernetes

# The harness of the system tests
TEST_EXTENSIONS = .py
PY_LOG_DRIVER = $(LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B

# A sanitizer would add page faults and instructions of its own.
noinst_PROGRAMS = tests/system/workload
tests_system_workload_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(WERROR_CFLAGS)
tests_system_workload_LDFLAGS = -Wl,-z,now
tests_system_workload_LDADD =

# The lab: emulated machines with a PMU
check-lab: all
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/lab/run --all --jobs "$$(nproc)"

check-lab-wide:
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/lab/run --cpus 64 cpus:each_cpu

clean-local:
	rm -rf lab

.PHONY: check-lab check-lab-wide

# Packaging
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/pmcd

check-install: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/package/test_install.py

check-bare-debian:
	$(srcdir)/tests/package/bare-debian

.PHONY: check-install check-bare-debian

# The ring reader on a real kernel
noinst_PROGRAMS += tests/system/ring-check
tests_system_ring_check_LDADD = libpmc.a $(DEPS_LIBS)

# Faults, and the whole daemon against a ground truth
tests_unit_test_faults_SOURCES = \
	tests/unit/test-faults.c \
	tests/unit/support/allocations.c \
	tests/unit/support/allocations.h
tests_unit_test_faults_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=open,--wrap=openat,--wrap=opendir,--wrap=read

check_PROGRAMS += tests/system/pmcd-failing
tests_system_pmcd_failing_SOURCES = \
	$(pmcd_SOURCES) \
	tests/system/failing-allocation.c \
	tests/unit/support/allocations.c
tests_system_pmcd_failing_LDADD = $(PRODUCT_LIBS)

# Bad input, limits and the soak
check_PROGRAMS += tests/fuzz/replay
TESTS += tests/fuzz/replay
tests_fuzz_replay_SOURCES = tests/fuzz/replay.c $(fuzz_sources) tests/fuzz/fuzz.h
tests_fuzz_replay_LDADD = $(PRODUCT_LIBS)
fuzz_sources = \
	tests/fuzz/config.c \
	tests/fuzz/events.c \
	tests/fuzz/fuzz.c \
	tests/fuzz/kernel-text.c \
	tests/fuzz/ring.c \
	tests/fuzz/small-syntax.c

FUZZ_CC = clang
FUZZ_CFLAGS = -std=gnu11 -pthread -O1 -g -fno-omit-frame-pointer \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS = 600
FUZZ_TARGETS =
fuzz_objects = $(addprefix fuzz/,$(libpmc_a_OBJECTS) $(filter-out daemon/cli/% daemon/service/%, \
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

SOAK_SECONDS = 1200

soak: all
	$(AM_TESTS_ENVIRONMENT) $(PYTHON) -B $(srcdir)/tests/soak $(SOAK_SECONDS)

clean-fuzz:
	rm -rf fuzz

clean-local: clean-fuzz
.PHONY: fuzz soak clean-fuzz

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
bench: pmcd$(EXEEXT) tests/bench/cgroups-load$(EXEEXT) $(bench_programs)
	$(AM_V_at)$(AM_TESTS_ENVIRONMENT) $(PYTHON) $(srcdir)/tests/bench/run.py $(BENCH_FLAGS)

tests_unit_test_costs_SOURCES = tests/unit/test-costs.c tests/unit/support/allocations.c
tests_unit_test_costs_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=opendir
