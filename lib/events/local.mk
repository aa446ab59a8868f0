libpmc_a_SOURCES += \
	lib/events/catalog.c \
	lib/events/catalog.h \
	lib/events/entry.h \
	lib/events/event.h \
	lib/events/finding.c \
	lib/events/finding.h \
	lib/events/finish.c \
	lib/events/finish.h \
	lib/events/non-events.c \
	lib/events/non-events.h \
	lib/events/reading.c \
	lib/events/reading.h \
	lib/events/resolve.c \
	lib/events/search.c \
	lib/events/search.h \
	lib/events/terms.c \
	lib/events/terms.h \
	lib/events/typo.c \
	lib/events/wildcards.c \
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
	lib/events/sources/metric-file.c \
	lib/events/sources/metric-file.h \
	lib/events/sources/records.c \
	lib/events/sources/records.h \
	lib/events/sources/scheduler.c \
	lib/events/sources/scheduler.h \
	lib/events/sources/source.c \
	lib/events/sources/source.h \
	lib/events/sources/sysfs.c \
	lib/events/sources/sysfs.h \
	lib/events/sources/table-match.c \
	lib/events/sources/table-match.h \
	lib/events/sources/tracepoint-filter.c \
	lib/events/sources/tracepoint-filter.h \
	lib/events/sources/tracepoint.c \
	lib/events/sources/tracepoint.h \
	lib/events/sources/uncore-errata.c \
	lib/events/sources/uncore-errata.h \
	lib/events/syntax/event-list.c \
	lib/events/syntax/event-list.h \
	lib/events/syntax/generic-names.c \
	lib/events/syntax/generic-names.h \
	lib/events/syntax/modifier-words.c \
	lib/events/syntax/modifier-words.h \
	lib/events/syntax/portable-names.c \
	lib/events/syntax/portable-names.h \
	lib/events/syntax/spelling.c \
	lib/events/syntax/spelling.h

# Event names from libpfm4
if WITH_LIBPFM
libpmc_a_SOURCES += lib/events/sources/libpfm.c
else
libpmc_a_SOURCES += lib/events/sources/libpfm-absent.c
endif
