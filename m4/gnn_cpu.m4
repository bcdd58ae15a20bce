# GNN_CPU: what the CPU back end needs.
AC_DEFUN([GNN_CPU], [
PKG_CHECK_MODULES([BLAS], [openblas])
])
