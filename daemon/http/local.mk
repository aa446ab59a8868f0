libdaemon_a_SOURCES += \
	daemon/http/accept.c \
	daemon/http/accept.h \
	daemon/http/auth.c \
	daemon/http/backend.h \
	daemon/http/bcrypt.c \
	daemon/http/bcrypt.h \
	daemon/http/body.c \
	daemon/http/body.h \
	daemon/http/client.c \
	daemon/http/collect-query.c \
	daemon/http/collect-query.h \
	daemon/http/gzip.h \
	daemon/http/http.c \
	daemon/http/http.h \
	daemon/http/inquiry.c \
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
	daemon/http/web-ciphers.c \
	daemon/http/web-config.c \
	daemon/http/web-config.h \
	daemon/http/web-load.c \
	daemon/http/web-load.h \
	daemon/http/web-pack.c \
	daemon/http/web-pack.h \
	daemon/http/web-reader.c \
	daemon/http/web-reader.h \
	daemon/http/web-tls.c

EXTRA_DIST += \
	$(page_files)

# Compression and the page
if HAVE_ISAL
libdaemon_a_SOURCES += daemon/http/gzip-isal.c
else
libdaemon_a_SOURCES += daemon/http/gzip-libdeflate.c
endif

page_files = \
	daemon/http/page/dom.js \
	daemon/http/page/figures.js \
	daemon/http/page/icon.svg \
	daemon/http/page/index.html \
	daemon/http/page/main.js \
	daemon/http/page/model.js \
	daemon/http/page/overview.js \
	daemon/http/page/parts.js \
	daemon/http/page/scrape.js \
	daemon/http/page/status.js \
	daemon/http/page/style.css \
	daemon/http/page/targets.js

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
