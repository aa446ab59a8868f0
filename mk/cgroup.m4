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
	AC_MSG_CHECKING([whether $BPF_CC compiles relocatable BPF])
	cat >conftest.c <<-EOF
	enum e { a };
	int f(void) { return __builtin_preserve_enum_value(*(enum e *)a, 1); }
	EOF
	AS_IF([$BPF_CC -target bpfel -O2 -g -c conftest.c -o conftest.o 2>&AS_MESSAGE_LOG_FD],
		[AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); have_bpf=no])
	rm -f conftest.c conftest.o
])
AS_IF([test "$with_bpf,$have_bpf" = yes,no],
	[AC_MSG_ERROR([the BPF back end needs libbpf 1.0 and clang 12, or later])])
AS_IF([test "$have_bpf" = yes], [DEPS_CFLAGS="$DEPS_CFLAGS $LIBBPF_CFLAGS"
	AC_DEFINE([HAVE_BPF], [1], [Define to build the BPF back end.])])
AM_CONDITIONAL([HAVE_BPF], [test "$have_bpf" = yes])
