/* Finds the checksum that a zip records beside a member's bytes, which libarchive keeps to itself.
 */
#include "formats/source/layer.h"

#include <string.h>

#include "lib/types.h"

#define LONGEST_HEADER 1024
#define CRC_FOLLOWS 0x08

struct __attribute__((packed)) local_header {
	char signature[4];
	uint16_t version;
	uint16_t flags;
	uint16_t method;
	uint32_t time;
	uint32_t crc;
	uint32_t sizes[2];
	uint16_t name_bytes;
	uint16_t extra_bytes;
};

/* The member's header is the one that ends where `before` does. */
static bool find_header(const char *before, size_t bytes, struct local_header *header)
{
	for (size_t length = sizeof(*header); length <= bytes; length++) {
		memcpy(header, before + bytes - length, sizeof(*header));
		if (memcmp(header->signature, "PK\3\4", 4) == 0 &&
		    sizeof(*header) + header->name_bytes + header->extra_bytes == length)
			return true;
	}
	return false;
}

/* The signature of this record is optional. */
static int read_descriptor(const struct gnn_source *zip, uint64_t offset, uint32_t *crc,
			   struct gnn_error *err)
{
	uint32_t words[2];

	if (gnn_source_read_at(zip, words, sizeof(words), offset, err) < 0)
		return -1;
	*crc = words[memcmp(words, "PK\7\10", 4) == 0];
	return 1;
}

int gnn_layer_find_zip_crc(const struct gnn_source *zip, uint64_t start, uint64_t bytes,
			   uint32_t *crc, struct gnn_error *err)
{
	char before[LONGEST_HEADER];
	size_t count = GNN_MIN(sizeof(before), start);
	struct local_header header;

	if (bytes > gnn_less(zip->size, start + 2 * sizeof(*crc)))
		return 0;
	if (gnn_source_read_at(zip, before, count, start - count, err) < 0)
		return -1;
	if (!find_header(before, count, &header))
		return 0;
	if (header.flags & CRC_FOLLOWS)
		return read_descriptor(zip, start + bytes, crc, err);
	*crc = header.crc;
	return 1;
}
