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

PKG_CHECK_MODULES([DEPS], [libsystemd libmicrohttpd yaml-0.1 jansson libcrypt libcap libseccomp])
dnl Older versions of libdeflate have no file for pkg-config.
PKG_CHECK_MODULES([DEFLATE], [libdeflate], [],
	[AC_CHECK_LIB([deflate], [libdeflate_gzip_compress], [DEFLATE_LIBS=-ldeflate],
		[AC_MSG_ERROR([libdeflate is missing (libdeflate-dev)])])])
DEPS_CFLAGS="$DEPS_CFLAGS $DEFLATE_CFLAGS"
DEPS_LIBS="$DEPS_LIBS $DEFLATE_LIBS"
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([exp], [m])

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors]))
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

AC_ARG_ENABLE([sanitizers], AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@],
	[build with ASan and UBSan, or with ThreadSanitizer]))
AS_CASE([$enable_sanitizers],
	[yes], [SANITIZER_CFLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'],
	[thread], [SANITIZER_CFLAGS=-fsanitize=thread])
AC_SUBST([SANITIZER_CFLAGS])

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

dnl BPF: libbpf's headers to build with (the library is loaded on first use), and clang
AC_ARG_WITH([bpf], AS_HELP_STRING([--without-bpf], [leave out the BPF back end of the cgroup scope]),
	[], [with_bpf=auto])
AC_ARG_VAR([BPF_CC], [the clang that compiles the BPF program])
AC_ARG_VAR([BPF_STRIP], [the llvm-strip that makes it smaller])
have_bpf=no
AS_IF([test "$with_bpf" != no], [
	PKG_CHECK_MODULES([LIBBPF], [libbpf >= 1.0], [have_bpf=yes], [have_bpf=no])
	AC_CHECK_PROGS([BPF_CC], [clang], [false])
	AC_CHECK_PROGS([BPF_STRIP], [llvm-strip], [true])
	dnl For the BPF target clang knows no system headers, so it is given those of the C compiler.
	BPF_CFLAGS="$LIBBPF_CFLAGS $($CC -v -E - </dev/null 2>&1 |
		$SED -n 's|^ \(/@<:@^ @:>@*\)$|-idirafter \1|p' | tr '\n' ' ')"
	AC_SUBST([BPF_CFLAGS])
	AC_MSG_CHECKING([whether $BPF_CC compiles relocatable BPF])
	cat >conftest.c <<-EOF
	#include <linux/bpf.h>
	#include <bpf/bpf_core_read.h>
	enum e { a };
	int f(void) { return bpf_core_enum_value(enum e, a); }
	EOF
	AS_IF([$BPF_CC -target bpfel -O2 -g $BPF_CFLAGS -c conftest.c -o conftest.o 2>&AS_MESSAGE_LOG_FD],
		[AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); have_bpf=no])
	rm -f conftest.c conftest.o
])
AS_IF([test "$with_bpf,$have_bpf" = yes,no],
	[AC_MSG_ERROR([the BPF back end needs libbpf 1.0 and clang 12, or later])])
AS_IF([test "$have_bpf" = yes], [DEPS_CFLAGS="$DEPS_CFLAGS $LIBBPF_CFLAGS"
	AC_DEFINE([HAVE_BPF], [1], [Define to build the BPF back end.])])
AM_CONDITIONAL([HAVE_BPF], [test "$have_bpf" = yes])

dnl Serving. ISA-L compresses a scrape faster; libdeflate builds everywhere.
PKG_CHECK_MODULES([GNUTLS], [gnutls >= 3.6.3])
AC_ARG_WITH([isal], AS_HELP_STRING([--without-isal], [compress with libdeflate, not ISA-L]))
have_isal=no
AS_IF([test "$with_isal" != no], [PKG_CHECK_MODULES([ISAL], [libisal], [have_isal=yes], [:])])
AS_IF([test "$with_isal$have_isal" = yesno], [AC_MSG_ERROR([--with-isal needs libisal])])
AM_CONDITIONAL([HAVE_ISAL], [test "$have_isal" = yes])
DEPS_CFLAGS="$DEPS_CFLAGS $GNUTLS_CFLAGS $ISAL_CFLAGS"
DEPS_LIBS="$DEPS_LIBS $GNUTLS_LIBS $ISAL_LIBS"

dnl `pmcd top` is a program of its own, and only it is linked with these.
AC_ARG_WITH([top], AS_HELP_STRING([--without-top], [leave out `pmcd top']))
have_top=no
AS_IF([test "$with_top" != no],
	[PKG_CHECK_MODULES([TOP], [ncursesw libcurl >= 7.63], [have_top=yes],
		[AC_MSG_WARN([without ncursesw and libcurl, pmcd top is left out])])])
AS_IF([test "$with_top$have_top" = yesno], [AC_MSG_ERROR([--with-top needs ncursesw and libcurl])])
AM_CONDITIONAL([HAVE_TOP], [test "$have_top" = yes])
dnl The feature macros that ncurses asks for are among those of _GNU_SOURCE.
AS_IF([test "$have_top" = yes],
	[DEPS_CFLAGS="$DEPS_CFLAGS $($PKG_CONFIG --cflags-only-I ncursesw libcurl)"
	AC_DEFINE([HAVE_TOP], [1], [Define if pmcd top is built.])])

AC_ARG_WITH([event-files], AS_HELP_STRING([--with-event-files=DIR],
	[take the vendors' events and metrics from this kernel tree]))
AS_CASE([$with_event_files],
	[yes], [AC_MSG_ERROR([--with-event-files needs the directory of a kernel tree])],
	[''|no], [],
	[AS_IF([test -d "$with_event_files"], [with_event_files=$(cd "$with_event_files" && pwd)],
		[AC_MSG_ERROR([--with-event-files: $with_event_files is no directory])])])
AC_SUBST([EVENT_FILES], [$with_event_files])
AM_CONDITIONAL([TAKE_EVENT_FILES], [test "${with_event_files:-no}" != no])

AC_ARG_WITH([systemdsystemunitdir],
	AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
		[where the systemd units go @<:@PREFIX/lib/systemd/system@:>@]),
	[], [with_systemdsystemunitdir=yes])
AS_IF([test "$with_systemdsystemunitdir" = yes],
	[with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])
AM_CONDITIONAL([INSTALL_UNITS], [test "$with_systemdsystemunitdir" != no])

AC_ARG_VAR([PYTHON], [Python 3.9 or later, for the system tests])
AC_PATH_PROG([PYTHON], [python3], [python3])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
