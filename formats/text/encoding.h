/* Turns what people's programs save into UTF-8 whose lines end in LF or CRLF. */
#ifndef GNN_FORMATS_TEXT_ENCODING_H
#define GNN_FORMATS_TEXT_ENCODING_H

#include <stddef.h>
#include <stdint.h>

#include "lib/error.h"

enum gnn_encoding {
	GNN_UTF8,
	GNN_UTF16_LITTLE,
	GNN_UTF16_BIG,
};

enum gnn_encoding gnn_encoding_of(const unsigned char *head, size_t bytes);

/* Writes one character, and returns its length: at most 4. */
size_t gnn_utf8_put(uint32_t code, char *out);

/*
 * Converts whole characters into `out`, which holds 3 bytes for every 2. Returns the bytes
 * written, and leaves in *bytes the count of those at the end that make no character yet.
 */
size_t gnn_utf16_decode(enum gnn_encoding encoding, const unsigned char *in, size_t *bytes,
			char *out);

/* Makes each CR that no LF follows an LF. Returns whether all is ASCII. Reads text[bytes]. */
bool gnn_mend_line_ends(char *text, size_t bytes);

/* The length of the UTF-8 character that starts the `left` bytes, or 0 if there is none. */
size_t gnn_utf8_length(const char *text, size_t left);

/* The character that a byte from 0x80 up stands for. */
uint32_t gnn_windows_1252_code(unsigned char byte);

/* A byte that is no part of a UTF-8 character is Windows-1252, which includes Latin-1. */
size_t gnn_latin1_growth(const char *text, size_t bytes);

/* `out` may lie before `text` in one buffer, by the growth. */
void gnn_latin1_mend(const char *text, size_t bytes, char *out);

#endif
