#include "lib/bulk/spill.h"

#include <string.h>

#include "lib/file.h"
#include "lib/memory.h"
#include "lib/types.h"

#define LEAST_SPARE (32 * GNN_MIB)
#define COPY_BYTES (256 * GNN_KIB)
#define ALWAYS_HELD (4 * GNN_KIB)

void gnn_spill_clear(struct gnn_spill *spill)
{
	gnn_free(spill->memory);
	gnn_scratch_close(spill->scratch);
	*spill = (struct gnn_spill){ .env = spill->env };
}

/* Half of the budget is left to the work that cannot spill. */
static uint64_t spare_memory(void)
{
	uint64_t kept = gnn_memory_limit() / 2 + LEAST_SPARE;
	uint64_t available = gnn_memory_available();

	return available > kept ? available - kept : 0;
}

static int make_room(struct gnn_spill *spill, uint64_t bytes, struct gnn_error *err)
{
	uint64_t most = GNN_MAX(spill->memory_bytes + spare_memory(), ALWAYS_HELD);
	uint64_t wanted = GNN_MAX(bytes, GNN_MIN(2 * spill->memory_bytes, most));

	if (wanted > most) {
		spill->scratch = gnn_scratch_open(spill->env, err);
		return spill->scratch ? 0 : -1;
	}
	if (GNN_GROW(spill->memory, wanted, err) < 0)
		return -1;
	spill->memory_bytes = wanted;
	return 0;
}

int gnn_spill_extend(struct gnn_spill *spill, uint64_t bytes, struct gnn_error *err)
{
	uint64_t total = spill->bytes + bytes;

	if (!spill->scratch && total > spill->memory_bytes && make_room(spill, total, err) < 0)
		return -1;
	spill->bytes = total;
	return 0;
}

int gnn_spill_append(struct gnn_spill *spill, const void *data, size_t bytes, struct gnn_error *err)
{
	if (gnn_spill_extend(spill, bytes, err) < 0)
		return -1;
	return gnn_spill_write(spill, spill->bytes - bytes, data, bytes, err);
}

static size_t bytes_in_memory(const struct gnn_spill *spill, uint64_t offset, size_t bytes)
{
	return offset < spill->memory_bytes ? GNN_MIN(bytes, spill->memory_bytes - offset) : 0;
}

int gnn_spill_write(const struct gnn_spill *spill, uint64_t offset, const void *data, size_t bytes,
		    struct gnn_error *err)
{
	size_t held = bytes_in_memory(spill, offset, bytes);

	if (held && data != spill->memory + offset)
		memcpy(spill->memory + offset, data, held);
	if (held == bytes)
		return 0;
	return gnn_scratch_write(spill->scratch, (const uint8_t *)data + held, bytes - held,
				 offset + held - spill->memory_bytes, err);
}

int gnn_spill_read(const struct gnn_spill *spill, uint64_t offset, void *data, size_t bytes,
		   struct gnn_error *err)
{
	size_t held = bytes_in_memory(spill, offset, bytes);

	if (held && data != spill->memory + offset)
		memcpy(data, spill->memory + offset, held);
	if (held == bytes)
		return 0;
	return gnn_scratch_read(spill->scratch, (uint8_t *)data + held, bytes - held,
				offset + held - spill->memory_bytes, err);
}

void *gnn_spill_place(const struct gnn_spill *spill, uint64_t offset, size_t bytes, void *buffer)
{
	return bytes && offset + bytes <= spill->memory_bytes ? spill->memory + offset : buffer;
}

void *gnn_spill_view(const struct gnn_spill *spill, uint64_t offset, size_t bytes, void *buffer,
		     struct gnn_error *err)
{
	void *place = gnn_spill_place(spill, offset, bytes, buffer);

	return gnn_spill_read(spill, offset, place, bytes, err) < 0 ? NULL : place;
}

int gnn_spill_copy(const struct gnn_spill *spill, uint64_t offset, const struct gnn_spill *from,
		   struct gnn_error *err)
{
	void *buffer = gnn_alloc(COPY_BYTES, 1, err);
	int status = buffer ? 0 : -1;

	for (uint64_t done = 0; status == 0 && done < from->bytes; done += COPY_BYTES) {
		size_t bytes = GNN_MIN(COPY_BYTES, from->bytes - done);
		const void *data = gnn_spill_view(from, done, bytes, buffer, err);

		status = data ? gnn_spill_write(spill, offset + done, data, bytes, err) : -1;
	}
	gnn_free(buffer);
	return status;
}

void gnn_spill_move(struct gnn_spill *spill, struct gnn_spill *from)
{
	gnn_spill_clear(spill);
	*spill = *from;
	*from = (struct gnn_spill){ .env = from->env };
}
