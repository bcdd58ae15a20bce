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
