libkernels_a_SOURCES += kernels/cuda/loader.c kernels/cuda/loader.h kernels/cuda/module.h
AM_CPPFLAGS += -DGNN_MODULE_DIR='"$(pkglibdir)"'

# A new kernel file is added to cuda_kernels, and any header it includes to cuda_headers. The module
# and the emulator are both built from these lists.
cuda_kernels = \
	kernels/cuda/aggregate.cu kernels/cuda/cusparse.cu kernels/cuda/learn.cu kernels/cuda/map.cu
cuda_headers = \
	kernels/adam.h kernels/backend.h kernels/collective.h kernels/matrix.h \
	lib/env.h lib/error.h lib/pool.h lib/random.h lib/ranks/ranks.h lib/types.h \
	kernels/cuda/context.h kernels/cuda/core.h kernels/cuda/module.h kernels/cuda/staging.h \
	kernels/cuda/dialect.cuh kernels/cuda/launch.cuh kernels/cuda/rows.cuh kernels/cuda/search.cuh
cuda_host_sources = \
	kernels/cuda/memory.c kernels/cuda/module.c kernels/cuda/product.c kernels/cuda/staging.c \
	kernels/cuda/peers.c lib/error.c
cuda_objects = $(cuda_kernels:.cu=.lo)
cuda_module_flags = -module -avoid-version -Wl,--version-script=$(srcdir)/kernels/cuda/module.map
EXTRA_DIST += $(cuda_kernels) $(cuda_headers) kernels/cuda/module.map kernels/cuda/nvcc-pic.sh

if HAVE_CUDA
noinst_LTLIBRARIES = libcudahost.la
libcudahost_la_SOURCES = $(cuda_host_sources)
libcudahost_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)

# The source that does not exist makes automake link with the C++ compiler.
pkglib_LTLIBRARIES = gnnmill-cuda.la
gnnmill_cuda_la_SOURCES =
nodist_EXTRA_gnnmill_cuda_la_SOURCES = link-as-c++.cc
gnnmill_cuda_la_LIBADD = $(cuda_objects) libcudahost.la -L$(CUDA_LIBDIR) -lcublas -lcusparse -lcudart
gnnmill_cuda_la_LDFLAGS = $(cuda_module_flags) -R$(CUDA_LIBDIR)
endif

SUFFIXES = .cu
CLEANFILES += $(cuda_objects) $(cuda_kernels:.cu=.o)
$(cuda_objects): $(cuda_headers)

.cu.lo:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(LIBTOOL) $(AM_V_lt) --tag=CXX --mode=compile $(SHELL) $(srcdir)/kernels/cuda/nvcc-pic.sh \
		$(NVCC) -std=c++17 -I$(srcdir) $(CUDA_ARCH_FLAGS) $(NVCC_WARNINGS) $(NVCCFLAGS) \
		-c -o $@ $<

clean-local: clean-cuda
clean-cuda:
	for file in $(cuda_kernels) $(emulator_sources); do rm -rf "$${file%/*}/.libs"; done

.PHONY: clean-cuda

include t/emulator/local.mk
include bench/gpu/local.mk
