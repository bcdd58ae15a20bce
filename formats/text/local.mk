libformats_a_SOURCES += \
	formats/store/schema.c \
	formats/store/schema.h \
	formats/store/schema_text.c \
	formats/text/parsed.c \
	formats/text/parsed.h \
	formats/text/cell.c \
	formats/text/cell.h \
	formats/text/columns.c \
	formats/text/columns.h \
	formats/text/dialect.c \
	formats/text/edges/edges.h \
	formats/text/edges/log.c \
	formats/text/edges/plain.c \
	formats/text/edges/plan.c \
	formats/text/edges/read.c \
	formats/text/encoding.c \
	formats/text/encoding.h \
	formats/text/file.c \
	formats/text/file.h \
	formats/text/header.c \
	formats/text/id_list.c \
	formats/text/id_list.h \
	formats/text/number.c \
	formats/text/pour.c \
	formats/text/reader.c \
	formats/text/reader.h \
	formats/text/record.c \
	formats/text/record.h \
	formats/text/stream.c \
	formats/text/stream.h \
	formats/text/table/choice.c \
	formats/text/table/features.c \
	formats/text/table/features.h \
	formats/text/table/items.c \
	formats/text/table/parts.c \
	formats/text/table/plan.c \
	formats/text/table/read.c \
	formats/text/table/survey.c \
	formats/text/table/table.h \
	formats/text/table/triplets.c \
	formats/text/table/values.c \
	formats/text/table/vocabulary.c \
	formats/text/table/vocabulary.h

unit_tests += t/t2100-schema t/t2110-text-numbers t/t2200-text-edges t/t2210-text-tables \
	t/t2220-text-dialects t/t2300-id-lists
text_recorder = t/text/recorder.c t/text/recorder.h t/text/examples.h
t_t2100_schema_SOURCES = t/t2100-schema.c
t_t2110_text_numbers_SOURCES = t/t2110-text-numbers.c
t_t2200_text_edges_SOURCES = t/t2200-text-edges.c $(text_recorder)
t_t2210_text_tables_SOURCES = t/t2210-text-tables.c $(text_recorder)
t_t2220_text_dialects_SOURCES = t/t2220-text-dialects.c $(text_recorder)
t_t2300_id_lists_SOURCES = t/t2300-id-lists.c
script_tests += t/t2400-public-text.sh t/t2410-text-import.sh

EXTRA_DIST += t/fuzz/edges.c t/fuzz/edges.sh t/fuzz/id-list.c t/fuzz/id-list.sh \
	t/fuzz/schema.c t/fuzz/schema.sh t/fuzz/table.c t/fuzz/table.sh
dist_man_MANS += man/gnnmill-text.7
