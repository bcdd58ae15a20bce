libformats_a_SOURCES += formats/store/schema.c formats/store/schema.h formats/store/schema_text.c
