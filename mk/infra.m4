AC_ARG_VAR([PYTHON], [Python 3.9 or later, for the system tests])
AC_PATH_PROG([PYTHON], [python3], [python3])
