# libpfm4 is loaded at run time, so only its header is needed here.
AC_ARG_WITH([libpfm], AS_HELP_STRING([--without-libpfm], [leave out event names from libpfm4]),
	[], [with_libpfm=check])
AS_IF([test "$with_libpfm" != no],
	[AC_CHECK_HEADER([perfmon/pfmlib.h],
		[with_libpfm=yes],
		[AS_IF([test "$with_libpfm" = yes],
			[AC_MSG_ERROR([--with-libpfm needs perfmon/pfmlib.h (libpfm4-dev)])])])])
AM_CONDITIONAL([WITH_LIBPFM], [test "$with_libpfm" = yes])
AS_IF([test "$with_libpfm" = yes],
	[AC_DEFINE([HAVE_LIBPFM], [1], [Define to look up event names in libpfm4.])])
