# Linux's event files lie in events/ beside the program. ./bootstrap or --with-event-files puts them there.
EXTRA_DIST += event-files/take

if TAKE_EVENT_FILES
noinst_DATA += events/version
events/version: config.status
	$(AM_V_GEN)$(srcdir)/event-files/take events '$(EVENT_FILES)' && touch $@
endif

INSTALLED_EVENTS = $(DESTDIR)$(pkgdatadir)/events

# Files that the user put into that directory stay.
.PHONY: install-event-files uninstall-event-files
install-event-files: $(noinst_DATA)
	@if test '$(EVENT_FILES)' != no && test -e events/version; then \
		echo " installing the event files in '$(INSTALLED_EVENTS)'"; \
		$(MKDIR_P) '$(INSTALLED_EVENTS)' || exit; \
		for name in x86 arm64 version COPYING; do \
			test -e events/$$name || continue; \
			rm -rf '$(INSTALLED_EVENTS)'/$$name && cp -R events/$$name '$(INSTALLED_EVENTS)' && \
				chmod -R u=rwX,go=rX '$(INSTALLED_EVENTS)'/$$name || exit; \
		done; \
	fi

uninstall-event-files:
	if test -e '$(INSTALLED_EVENTS)/version'; then \
		cd '$(INSTALLED_EVENTS)' && rm -rf x86 arm64 version COPYING; \
	fi

distclean-local:
	rm -rf events
