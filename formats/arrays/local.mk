libformats_a_SOURCES += \
	formats/source/archive.c \
	formats/source/codec.c formats/source/codec.h \
	formats/source/decoder.c \
	formats/source/file.c \
	formats/source/layer.h \
	formats/source/members.c \
	formats/source/source.c formats/source/source.h

libformats_a_SOURCES += \
	formats/arrays/npy.c formats/arrays/npy.h formats/arrays/npy_parts.h \
	formats/arrays/npy_header.c \
	formats/arrays/npy_values.c \
	formats/arrays/npz.c

libformats_a_SOURCES += \
	formats/arrays/buffer.c \
	formats/arrays/edges.c \
	formats/arrays/nodes.c \
	formats/arrays/numpy_readers.c formats/arrays/readers.h \
	formats/arrays/pour.c formats/arrays/pour.h \
	formats/arrays/roles.c formats/arrays/roles.h \
	formats/arrays/sparse.c \
	formats/arrays/splits.c
