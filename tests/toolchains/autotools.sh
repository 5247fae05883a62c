#!/usr/bin/env bash
# configure and libtool work under cuweld, for a shared library and a program.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need autoreconf automake libtoolize make
kernel_archive
cat >configure.ac <<'EOF'
AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
LT_INIT([disable-static])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
EOF
cat >Makefile.am <<'EOF'
lib_LTLIBRARIES = libboth.la
libboth_la_SOURCES =
libboth_la_LIBADD = table.o use.o
libboth_la_LDFLAGS = -export-symbols-regex '^run_'
bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libboth.la
EOF
succeeds libtoolize
succeeds aclocal
succeeds automake --add-missing
succeeds autoconf
succeeds cuweld ./configure --prefix="$PWD/installed"
succeeds cuweld make install
runs_kernels installed/bin/app
