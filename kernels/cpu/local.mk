libkernels_a_SOURCES += kernels/adam.h kernels/backend.c kernels/backend.h kernels/matrix.h \
	kernels/cpu/cpu.c kernels/cpu/cpu.h kernels/cpu/memory.c

# These are compiled once for each instruction set, and the objects join libkernels.a.
cpu_kernel_sources = kernels/cpu/vector.h kernels/cpu/kernels.h kernels/cpu/install.c \
	kernels/cpu/epilogue.c kernels/cpu/epilogue.h kernels/cpu/aggregate.c \
	kernels/cpu/dense/tile.c kernels/cpu/dense/tile.h kernels/cpu/dense/product.c \
	kernels/cpu/dense/gradient.c kernels/cpu/dense/lookahead.h kernels/cpu/dense/pairs.h \
	kernels/cpu/elementwise.c kernels/cpu/loss.c kernels/cpu/update.c
cpu_kernel_flags = $(AM_CFLAGS) -ffp-contract=off -fno-math-errno

EXTRA_LIBRARIES = libportable.a
libportable_a_SOURCES = $(cpu_kernel_sources)
libportable_a_CFLAGS = $(cpu_kernel_flags)
libkernels_a_LIBADD = $(libportable_a_OBJECTS)

if X86_KERNELS
EXTRA_LIBRARIES += libavx2.a libavx512.a
libavx2_a_SOURCES = $(cpu_kernel_sources)
libavx2_a_CFLAGS = $(cpu_kernel_flags) -DGNN_AVX2 -mavx2 -mfma -mbmi
libavx512_a_SOURCES = $(cpu_kernel_sources)
libavx512_a_CFLAGS = $(cpu_kernel_flags) -DGNN_AVX512 -mfma -mbmi -mavx512f -mavx512bw -mavx512dq \
	-mavx512vl -mavx512bf16
libkernels_a_LIBADD += $(libavx2_a_OBJECTS) $(libavx512_a_OBJECTS)
endif
libkernels_a_DEPENDENCIES = $(libkernels_a_LIBADD)

# One list of cases serves every back end.
check_LIBRARIES = libcases.a
libcases_a_SOURCES = t/kernels/rig.c t/kernels/rig.h t/kernels/operands.c t/kernels/references.c \
	t/kernels/cases.c t/kernels/cases.h t/kernels/core.c t/kernels/dense.c t/kernels/training.c

unit_tests += t/t3000-cpu-kernels
t_t3000_cpu_kernels_SOURCES = t/t3000-cpu-kernels.c
t_t3000_cpu_kernels_LDADD = libcases.a $(LDADD)

EXTRA_PROGRAMS += bench/limits
bench_limits_SOURCES = bench/limits.c bench/kernels/workloads.c bench/kernels/workloads.h \
	bench/kernels/openblas.c
bench_limits_CFLAGS = $(AM_CFLAGS) -ffp-contract=fast
CLEANFILES += bench/limits
bench_limits_CPPFLAGS = $(AM_CPPFLAGS) $(OPENBLAS_CFLAGS)
bench_limits_LDADD = $(LDADD) $(OPENBLAS_LIBS)
