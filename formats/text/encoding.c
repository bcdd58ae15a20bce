#include "formats/text/encoding.h"

#include <stdint.h>
#include <string.h>

#define REPLACEMENT 0xfffd

enum gnn_encoding gnn_encoding_of(const unsigned char *head, size_t bytes)
{
	bool utf32 = bytes >= 4 && !head[2] && !head[3];

	if (bytes < 2 || utf32)
		return GNN_UTF8;
	if (head[0] == 0xff && head[1] == 0xfe)
		return GNN_UTF16_LITTLE;
	return head[0] == 0xfe && head[1] == 0xff ? GNN_UTF16_BIG : GNN_UTF8;
}

size_t gnn_utf8_put(uint32_t code, char *out)
{
	static const unsigned char leads[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
	size_t bytes = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

	for (size_t i = bytes - 1; i > 0; i--, code >>= 6)
		out[i] = (char)(0x80 | (code & 0x3f));
	out[0] = (char)(leads[bytes] | code);
	return bytes;
}

static uint32_t unit_at(enum gnn_encoding encoding, const unsigned char *in)
{
	return encoding == GNN_UTF16_BIG ? in[0] * 256u + in[1] : in[1] * 256u + in[0];
}

size_t gnn_utf16_decode(enum gnn_encoding encoding, const unsigned char *in, size_t *bytes,
			char *out)
{
	size_t written = 0;

	while (*bytes >= 2) {
		uint32_t code = unit_at(encoding, in);
		bool high = (code & 0xfc00) == 0xd800;
		size_t used = 2;

		if (high && *bytes < 4)
			break;
		if (high && (unit_at(encoding, in + 2) & 0xfc00) == 0xdc00) {
			code = 0x10000 + ((code & 0x3ff) << 10) +
			       (unit_at(encoding, in + 2) & 0x3ff);
			used = 4;
		} else if ((code & 0xf800) == 0xd800) {
			code = REPLACEMENT;
		}
		written += gnn_utf8_put(code, out + written);
		in += used;
		*bytes -= used;
	}
	return written;
}

typedef signed char lanes __attribute__((vector_size(16)));

bool gnn_mend_line_ends(char *text, size_t bytes)
{
	lanes all = { 0 }, bare = { 0 };
	size_t whole = bytes - bytes % sizeof(lanes);
	bool ascii = true, has_bare = false;

	for (size_t i = 0; i < whole; i += sizeof(lanes)) {
		lanes here, next;

		memcpy(&here, text + i, sizeof(here));
		memcpy(&next, text + i + 1, sizeof(next));
		all |= here;
		bare |= (here == '\r') & (next != '\n');
	}
	for (size_t i = 0; i < sizeof(lanes); i++) {
		ascii &= all[i] >= 0;
		has_bare |= bare[i] != 0;
	}
	for (size_t i = has_bare ? 0 : whole; i < bytes; i++) {
		ascii &= (signed char)text[i] >= 0;
		if (text[i] == '\r' && text[i + 1] != '\n')
			text[i] = '\n';
	}
	return ascii;
}

size_t gnn_utf8_length(const char *text, size_t left)
{
	const unsigned char *at = (const unsigned char *)text;
	unsigned lead = at[0];
	size_t bytes = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
	unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
	unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

	if (lead < 0x80)
		return 1;
	if (lead < 0xc2 || lead > 0xf4 || bytes > left || at[1] < least || at[1] > most)
		return 0;
	for (size_t i = 2; i < bytes; i++)
		if ((at[i] & 0xc0) != 0x80)
			return 0;
	return bytes;
}

uint32_t gnn_windows_1252_code(unsigned char byte)
{
	static const uint16_t codes[32] = {
		0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021,
		0x02c6, 0x2030, 0x0160, 0x2039, 0x0152, 0x008d, 0x017d, 0x008f,
		0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
		0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178,
	};

	return byte < 0xa0 ? codes[byte - 0x80] : byte;
}

size_t gnn_latin1_growth(const char *text, size_t bytes)
{
	const unsigned char *in = (const unsigned char *)text;
	size_t growth = 0;

	for (size_t i = 0; i < bytes;) {
		size_t valid = in[i] < 0x80 ? 1 : gnn_utf8_length(text + i, bytes - i);

		if (!valid)
			growth += gnn_windows_1252_code(in[i]) < 0x800 ? 1 : 2;
		i += valid ? valid : 1;
	}
	return growth;
}

void gnn_latin1_mend(const char *text, size_t bytes, char *out)
{
	const unsigned char *in = (const unsigned char *)text;

	for (size_t i = 0; i < bytes;) {
		size_t valid = gnn_utf8_length(text + i, bytes - i);

		if (!valid)
			out += gnn_utf8_put(gnn_windows_1252_code(in[i++]), out);
		while (valid--)
			*out++ = text[i++];
	}
}
