# GNN_CPU: on x86-64 the CPU kernels are also compiled for AVX2 and AVX-512.
AC_DEFUN([GNN_CPU], [
AC_CACHE_CHECK([whether the compiler targets AVX-512 with bfloat16], [gnn_cv_x86], [
	gnn_saved_cflags=$CFLAGS
	CFLAGS="$CFLAGS -mavx512f -mavx512bw -mavx512bf16"
	AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <immintrin.h>]],
		[[return __builtin_cpu_supports("avx512bf16") + __x86_64__;]])],
		[gnn_cv_x86=yes], [gnn_cv_x86=no])
	CFLAGS=$gnn_saved_cflags])
AS_IF([test "x$gnn_cv_x86" = xyes],
	[AC_DEFINE([GNN_X86_KERNELS], [1], [Define if the AVX2 and AVX-512 kernels are built.])])
AM_CONDITIONAL([X86_KERNELS], [test "x$gnn_cv_x86" = xyes])

dnl Only bench/limits, which compares our matrix products with OpenBLAS's, uses it.
PKG_CHECK_MODULES([OPENBLAS], [openblas],
	[AC_DEFINE([HAVE_OPENBLAS], [1], [Define if the benchmarks can use OpenBLAS.])], [:])
])
