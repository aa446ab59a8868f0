if HAVE_TOP
pkglibexec_PROGRAMS = pmcd-top
endif

pmcd_top_SOURCES = \
	daemon/top/batch.c \
	daemon/top/batch.h \
	daemon/top/canvas.c \
	daemon/top/canvas.h \
	daemon/top/details.c \
	daemon/top/details.h \
	daemon/top/frame.c \
	daemon/top/frame.h \
	daemon/top/listing.c \
	daemon/top/listing.h \
	daemon/top/main.c \
	daemon/top/notices.c \
	daemon/top/notices.h \
	daemon/top/pages.c \
	daemon/top/pages.h \
	daemon/top/poller.c \
	daemon/top/poller.h \
	daemon/top/scrape.c \
	daemon/top/scrape.h \
	daemon/top/screen.c \
	daemon/top/screen.h \
	daemon/top/session.c \
	daemon/top/session.h \
	daemon/top/source-http.c \
	daemon/top/source-local.c \
	daemon/top/source.h \
	daemon/top/table.c \
	daemon/top/table.h
pmcd_top_LDADD = $(PRODUCT_LIBS) $(TOP_LIBS)
