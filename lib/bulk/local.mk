libgnn_a_SOURCES += \
	lib/bulk/csr.c lib/bulk/csr.h lib/bulk/csr_merge.c lib/bulk/csr_record.h \
	lib/bulk/dictionary.c lib/bulk/dictionary.h \
	lib/bulk/loop.c lib/bulk/loop.h \
	lib/bulk/radix.c lib/bulk/radix.h \
	lib/bulk/sort.c lib/bulk/sort.h \
	lib/bulk/spill.c lib/bulk/spill.h \
	lib/bulk/stream.c lib/bulk/stream.h \
	lib/bulk/ids/keys.c lib/bulk/ids/keys.h \
	lib/bulk/ids/numbering.c lib/bulk/ids/numbering.h lib/bulk/ids/methods.h \
	lib/bulk/ids/table.c lib/bulk/ids/deal.c lib/bulk/ids/parts.c lib/bulk/ids/parts.h \
	lib/whole.c lib/whole.h

unit_tests += t/t2000-bulk
t_t2000_bulk_SOURCES = t/t2000-bulk.c
