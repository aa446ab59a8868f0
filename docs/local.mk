EXTRA_DIST += \
	docs/architecture.md \
	docs/back-ends.md \
	docs/cgroups.md \
	docs/configuration.md \
	docs/counters.md \
	docs/cpu-tables.md \
	docs/event-files.md \
	docs/events.md \
	docs/fleet.md \
	docs/formulas.md \
	docs/lab.md \
	docs/metrics.md \
	docs/performance.md \
	docs/pmcd.8.in \
	docs/pmcd.yaml.5.in \
	docs/preset-table \
	docs/presets.md \
	docs/running.md \
	docs/scheduler.md \
	docs/security.md \
	docs/tested.md \
	docs/testing.md \
	docs/threads.md \
	docs/uncore-and-sampling.md \
	docs/vendor-metrics.md \
	docs/images/page.png \
	docs/images/performance.svg
