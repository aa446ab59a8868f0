AC_PREREQ([2.69])
AC_INIT([pmcd], [0.1.0])
AC_CONFIG_SRCDIR([lib/kernel/kernel.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([build-config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_RANLIB
AC_PROG_AWK
AC_PROG_SED
AC_PROG_MKDIR_P
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([DEPS], [libsystemd libmicrohttpd yaml-0.1 jansson libdeflate libcrypt])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([exp], [m])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors]))
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

AC_ARG_ENABLE([sanitizers], AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan]))
AS_IF([test "$enable_sanitizers" = yes],
	[AC_SUBST([SANITIZER_CFLAGS],
		['-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'])])

m4_include([mk/events.m4])
m4_include([mk/cgroup.m4])
m4_include([mk/export.m4])
m4_include([mk/service.m4])
m4_include([mk/infra.m4])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
