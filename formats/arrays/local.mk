libformats_a_SOURCES += \
	formats/source/archive.c \
	formats/source/codec.c formats/source/codec.h \
	formats/source/decoder.c \
	formats/source/file.c \
	formats/source/layer.h \
	formats/source/members.c \
	formats/source/names.c formats/source/names.h \
	formats/source/source.c formats/source/source.h \
	formats/source/spread.c \
	formats/source/zip_crc.c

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

libformats_a_SOURCES += \
	formats/layouts/files.c formats/layouts/layout.h \
	formats/layouts/foreign.c formats/layouts/foreign.h \
	formats/layouts/ginex.c \
	formats/layouts/graphsaint.c \
	formats/layouts/ogb.c \
	formats/layouts/reader.c

libformats_a_SOURCES += \
	formats/json/json.c formats/json/json.h \
	formats/json/reader.c \
	formats/matrices/lines.c formats/matrices/lines.h \
	formats/matrices/market.c \
	formats/matrices/metis.c

dist_man_MANS += man/gnnmill-arrays.7

unit_tests += t/t2500-source
t_t2500_source_SOURCES = t/t2500-source.c t/arrays/pack.c t/arrays/pack.h

check_PROGRAMS += t/arrays/arraytool
t_arrays_arraytool_SOURCES = t/arrays/arraytool.c t/arrays/pack.c t/arrays/pack.h
EXTRA_DIST += t/arrays/lib.sh
script_tests += \
	t/t2600-npy.sh \
	t/t2610-npz.sh \
	t/t2700-matrices.sh \
	t/t2800-layouts.sh \
	t/t2900-public-arrays.sh
