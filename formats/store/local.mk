libgnn_a_SOURCES += lib/split.c lib/split.h

libformats_a_SOURCES += \
	formats/store/arrays.c formats/store/arrays.h \
	formats/store/chunks.c formats/store/chunks.h \
	formats/store/dataset.c formats/store/dataset.h \
	formats/store/derived.c formats/store/derived.h \
	formats/store/ids.c formats/store/ids.h \
	formats/store/manifest.c formats/store/manifest.h formats/store/manifest_parser.c \
	formats/store/opened.h formats/store/shards.c \
	formats/store/part.c formats/store/part.h \
	formats/store/scan.c formats/store/scan.h \
	formats/store/shuffle.c formats/store/shuffle.h \
	formats/store/split.c formats/store/split.h \
	formats/store/writer.h \
	formats/store/write/derived_writer.c \
	formats/store/write/hdf5_file.c formats/store/write/hdf5_file.h \
	formats/store/write/part_writer.c formats/store/write/part_writer.h \
	formats/store/write/staging.c formats/store/write/staging.h \
	formats/store/write/writer.c

libformats_a_SOURCES += \
	formats/export/npy_writer.c formats/export/npy_writer.h \
	formats/export/npz_writer.c
