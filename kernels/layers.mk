# The kernels that only some models use: attention, splines, norms and the maximum.
layer_headers = kernels/attention.h kernels/basis.h kernels/maximum.h kernels/norm.h \
	kernels/spline.h
libkernels_a_SOURCES += $(layer_headers)

cpu_kernel_sources += \
	kernels/cpu/layers/attention.c kernels/cpu/layers/attention_gradient.c \
	kernels/cpu/layers/bundle.c kernels/cpu/layers/bundle.h \
	kernels/cpu/layers/convolve.c kernels/cpu/layers/convolve.h \
	kernels/cpu/layers/loops.c kernels/cpu/layers/loops.h \
	kernels/cpu/layers/maximum.c kernels/cpu/layers/norm.c \
	kernels/cpu/layers/scores.h kernels/cpu/layers/spline.c

cuda_kernels += kernels/cuda/layers/attention.cu kernels/cuda/layers/maximum.cu \
	kernels/cuda/layers/norm.cu kernels/cuda/layers/spline.cu
cuda_headers += $(layer_headers) kernels/cuda/layers/lengths.cuh kernels/cuda/layers/teams.cuh

libcases_a_SOURCES += t/kernels/layers/attention.c t/kernels/layers/maximum.c \
	t/kernels/layers/norm.c t/kernels/layers/shapes.c t/kernels/layers/shapes.h \
	t/kernels/layers/spline.c

libtrainer_a_SOURCES += trainer/layers/agnn.c trainer/layers/gat.c trainer/layers/spline.c

dist_man_MANS += man/gnnmill-models.7
script_tests += t/t4000-geometry.sh t/t4001-orders.sh
