dnl Serving. ISA-L compresses a scrape faster; libdeflate builds everywhere.
PKG_CHECK_MODULES([GNUTLS], [gnutls >= 3.6.3])
AC_ARG_WITH([isal], AS_HELP_STRING([--without-isal], [compress with libdeflate, not ISA-L]))
have_isal=no
AS_IF([test "$with_isal" != no], [PKG_CHECK_MODULES([ISAL], [libisal], [have_isal=yes], [:])])
AS_IF([test "$with_isal$have_isal" = yesno], [AC_MSG_ERROR([--with-isal needs libisal])])
AM_CONDITIONAL([HAVE_ISAL], [test "$have_isal" = yes])
DEPS_CFLAGS="$DEPS_CFLAGS $GNUTLS_CFLAGS $ISAL_CFLAGS"
DEPS_LIBS="$DEPS_LIBS $GNUTLS_LIBS $ISAL_LIBS"
