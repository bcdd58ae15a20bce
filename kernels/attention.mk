libkernels_a_SOURCES += kernels/maximum.h kernels/norm.h
