libkernels_a_SOURCES += kernels/cuda/loader.c kernels/cuda/loader.h kernels/cuda/module.h
AM_CPPFLAGS += -DGNN_MODULE_DIR='"$(pkglibdir)"'

# A new kernel file is added to cuda_kernels, and any header it includes to cuda_headers. The module
# and the emulator are both built from these lists.
cuda_kernels =
cuda_headers = \
	kernels/cuda/context.h kernels/cuda/core.h \
	kernels/cuda/dialect.cuh kernels/cuda/launch.cuh kernels/cuda/rows.cuh
EXTRA_DIST += $(cuda_kernels) $(cuda_headers) kernels/cuda/module.map
EXTRA_DIST += t/emulator/lib.sh
