libgnn_a_SOURCES += \
	lib/bulk/spill.c lib/bulk/spill.h
