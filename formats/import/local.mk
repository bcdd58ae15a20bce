libformats_a_SOURCES += \
	formats/import/columns.c formats/import/columns.h \
	formats/import/import.c formats/import/import.h formats/import/options.h \
	formats/import/intake.c formats/import/sink.c formats/import/sink.h \
	formats/import/reader.h formats/import/readers.c formats/import/tables.h \
	formats/import/steps/importer.h \
	formats/import/steps/classes.c \
	formats/import/steps/dangling.c \
	formats/import/steps/edges.c \
	formats/import/steps/events.c \
	formats/import/steps/features.c formats/import/steps/features.h \
	formats/import/steps/indices.c \
	formats/import/steps/labels.c formats/import/steps/labels.h \
	formats/import/steps/nodes.c formats/import/steps/nodes.h \
	formats/import/steps/rows.c formats/import/steps/rows.h \
	formats/import/steps/spellings.c \
	formats/import/steps/splits.c \
	formats/import/steps/titles.c \
	formats/import/steps/values.c

bin_PROGRAMS += gnn-import
gnn_import_SOURCES = tools/gnn-import.c
dist_man_MANS += man/gnn-import.1

script_tests += t/t2010-import-ids.sh t/t2020-import-values.sh t/t2030-import-budget.sh
check_PROGRAMS += t/import/peak
t_import_peak_SOURCES = t/import/peak.c
EXTRA_DIST += t/import/lib.sh

# make bench-import [IMPORT_FLAGS='bounded --scale 0.1 --memory 64']; see bench/imports.py --help
bench-import: $(bin_PROGRAMS)
	$(with_tools) $(top_srcdir)/bench/imports.py $(IMPORT_FLAGS)

.PHONY: bench-import
EXTRA_DIST += bench/imports.py bench/peers/make_large.py bench/peers/peer_csr.py
