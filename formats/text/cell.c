#include "formats/text/cell.h"

#include <string.h>

struct gnn_cell gnn_cell_of(const char *text)
{
	return gnn_cell_between(text, text + strlen(text));
}

static bool is_space(char byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_no_break_space(const char *at)
{
	return at[0] == '\xc2' && at[1] == '\xa0';
}

struct gnn_cell gnn_cell_trimmed(struct gnn_cell cell)
{
	while (cell.bytes) {
		uint32_t lead = is_space(cell.text[0]);
		uint32_t trail = is_space(cell.text[cell.bytes - 1]);

		if (cell.bytes >= 2 && is_no_break_space(cell.text))
			lead = 2;
		if (cell.bytes >= 2 && is_no_break_space(cell.text + cell.bytes - 2))
			trail = 2;
		if (!lead && !trail)
			break;
		cell.text += lead;
		cell.bytes -= lead ? lead : trail;
	}
	return cell;
}

bool gnn_cell_equal(struct gnn_cell a, struct gnn_cell b)
{
	return a.bytes == b.bytes && (a.bytes == 0 || memcmp(a.text, b.text, a.bytes) == 0);
}

bool gnn_cell_has(struct gnn_cell cell, char byte)
{
	return cell.bytes && memchr(cell.text, byte, cell.bytes);
}

bool gnn_cell_starts_with(struct gnn_cell cell, const char *prefix)
{
	size_t bytes = strlen(prefix);

	return cell.bytes >= bytes && memcmp(cell.text, prefix, bytes) == 0;
}

int gnn_cell_rank(struct gnn_cell cell, const char *words)
{
	for (int rank = 0; *words; rank++) {
		size_t bytes = strcspn(words, " ");
		size_t same = 0;

		while (bytes == cell.bytes && same < bytes &&
		       gnn_lower(cell.text[same]) == words[same])
			same++;
		if (same == bytes)
			return rank;
		words += bytes + (words[bytes] == ' ');
	}
	return -1;
}

bool gnn_cell_is_missing(struct gnn_cell cell)
{
	return cell.bytes == 0 ||
	       gnn_cell_rank(cell, "na nan -nan n/a #n/a <na> null none nat \\n ? - .") >= 0;
}

bool gnn_cell_truth(struct gnn_cell cell, bool *value)
{
	int rank = gnn_cell_rank(cell, "false true");

	*value = rank == 1;
	return rank >= 0;
}

static struct gnn_cell without_pair(struct gnn_cell cell, const char *openers, const char *closers)
{
	const char *opener = cell.bytes >= 2 && cell.text[0] ? strchr(openers, cell.text[0]) : NULL;

	if (!opener || cell.text[cell.bytes - 1] != closers[opener - openers])
		return cell;
	return gnn_cell_between(cell.text + 1, cell.text + cell.bytes - 1);
}

struct gnn_cell gnn_cell_unbracketed(struct gnn_cell cell)
{
	return without_pair(cell, "[({", "])}");
}

bool gnn_cell_next_item(struct gnn_cell *rest, const char *separators, struct gnn_cell *item)
{
	while (rest->bytes) {
		const char *end = rest->text + rest->bytes;
		const char *stop = rest->text;

		while (stop < end && (gnn_is_digit(*stop) || !strchr(separators, *stop)))
			stop++;
		*item = gnn_cell_trimmed(gnn_cell_between(rest->text, stop));
		*item = without_pair(*item, "'\"", "'\"");
		*rest = gnn_cell_between(stop + (stop < end), end);
		if (item->bytes)
			return true;
	}
	return false;
}

struct gnn_shown gnn_cell_shown(struct gnn_cell cell)
{
	struct gnn_shown shown = { { 0 } };
	size_t bytes = cell.bytes;

	if (bytes >= sizeof(shown.text)) {
		bytes = sizeof(shown.text) - sizeof("...");
		while (bytes && (cell.text[bytes] & 0xc0) == 0x80)
			bytes--;
		memcpy(shown.text + bytes, "...", sizeof("..."));
	}
	for (size_t i = 0; i < bytes; i++)
		shown.text[i] = (unsigned char)cell.text[i] < ' ' ? (char)' ' : cell.text[i];
	return shown;
}
