AC_ARG_WITH([systemdsystemunitdir],
	AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
		[where the systemd units go @<:@PREFIX/lib/systemd/system@:>@]),
	[], [with_systemdsystemunitdir=yes])
AS_IF([test "$with_systemdsystemunitdir" = yes],
	[with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])
AM_CONDITIONAL([INSTALL_UNITS], [test "$with_systemdsystemunitdir" != no])
