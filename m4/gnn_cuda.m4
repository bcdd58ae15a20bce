# GNN_CUDA: the optional CUDA module. It is built if a toolkit is found that can link a kernel with
# cuBLAS and cuSPARSE; under --with-cuda, anything less is an error.
AC_DEFUN([GNN_CUDA], [
AC_ARG_WITH([cuda],
	[AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
		[build the CUDA module, with the toolkit in DIR @<:@default: if nvcc is found@:>@])],
	[], [with_cuda=check])
AC_ARG_VAR([NVCC], [CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])
AC_ARG_VAR([CUDA_ARCH_FLAGS], [the GPUs to build for (default: sm_80, sm_89, sm_90, and PTX)])

# One virtual architecture serves all the real ones, so nvcc's front end runs once a file.
: ${CUDA_ARCH_FLAGS='-arch=compute_80 -code=sm_80,sm_89,sm_90,compute_80'}
: ${NVCCFLAGS='-O2 -lineinfo'}
NVCC_WARNINGS='-Xptxas -warn-spills'
AS_IF([test "x$enable_werror" = xyes],
	[NVCC_WARNINGS='-Xptxas -warn-spills,-Werror -Werror all-warnings'])

gnn_cuda=no
AS_IF([test "x$with_cuda" != xno], [_GNN_CUDA_FIND])
AS_IF([test $gnn_cuda = no && test "x$with_cuda" != xno && test "x$with_cuda" != xcheck],
	[AC_MSG_ERROR([--with-cuda needs nvcc, cuBLAS and cuSPARSE (12.0 or later); see config.log])])

AM_CONDITIONAL([HAVE_CUDA], [test $gnn_cuda = yes])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LIBDIR])
AC_SUBST([NVCC_WARNINGS])
])

AC_DEFUN([_GNN_CUDA_FIND], [
AS_CASE([$with_cuda],
	[yes | check], [gnn_cuda_path=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin],
	[gnn_cuda_path=$with_cuda/bin])
AC_PATH_PROG([NVCC], [nvcc], [], [$gnn_cuda_path])
AS_IF([test -n "$NVCC"], [
	gnn_cuda_root=$(readlink -f "$(command -v "${NVCC##* }")")
	gnn_cuda_root=${gnn_cuda_root%/bin/*}
	CUDA_LIBDIR=$gnn_cuda_root/lib
	test -d "$gnn_cuda_root/lib64" && CUDA_LIBDIR=$gnn_cuda_root/lib64
	test "$gnn_cuda_root" = /usr || CUDA_CPPFLAGS="-isystem $gnn_cuda_root/include"
	_GNN_CUDA_TRY
])
])

AC_DEFUN([_GNN_CUDA_TRY], [
AC_CACHE_CHECK([whether $NVCC links a kernel with cuBLAS and cuSPARSE], [gnn_cv_cuda_works], [
	cat >conftest.cu <<'EOF'
#include <cublas_v2.h>
#include <cusparse.h>
__global__ void kernel(float *x) { *x = 1; }
int main()
{
	kernel<<<1, 1>>>(0);
	return cublasSetWorkspace(0, 0, 0) + cusparseDestroyDnMat(cusparseConstDnMatDescr_t());
}
EOF
	AS_IF([AC_RUN_LOG([$NVCC -std=c++17 $CUDA_ARCH_FLAGS $NVCCFLAGS -o conftest conftest.cu -L$CUDA_LIBDIR -lcublas -lcusparse >&2])],
		[gnn_cv_cuda_works=yes], [gnn_cv_cuda_works=no])
	rm -f conftest conftest.cu
])
gnn_cuda=$gnn_cv_cuda_works
])
