/* The middle steps of numbering by parts: code, merge and decode. */
#include "lib/bulk/ids/parts.h"

#include <pthread.h>

#include "lib/bulk/loop.h"
#include "lib/memory.h"
#include "lib/types.h"

#define MENTIONED (GNN_NO_NODE - 1)
#define LEAST_STREAM_BYTES 256
#define MOST_STREAM_BYTES (64 * GNN_KIB)

struct part {
	uint32_t code_count;
	uint32_t new_count; /* its ids that are mentioned and not listed */
	uint64_t meanings_at;

	/* While merging. */
	uint32_t left;
	struct gnn_bytes id;
	struct gnn_scanner ids;
	struct gnn_emitter nodes;
	uint64_t nodes_at;
};

struct job {
	struct gnn_parts parts;
	struct part *each;
	uint32_t listed_count;
	pthread_mutex_t lock;
	/*
	 * For each part, what each code means: its row, or listed_count plus its rank among the
	 * part's new ids, or GNN_NO_NODE. Then those ids in order, each after its length.
	 */
	struct gnn_spill summaries;
	struct gnn_spill nodes; /* u32: the numbers of each part's new ids */
};

struct coder {
	struct gnn_dictionary dictionary;
	uint32_t *meanings;
	uint32_t *new_codes;
	uint8_t *piece;
	uint32_t *codes;
};

static int code_id(struct coder *coder, enum gnn_id_use use, const uint8_t **record, uint32_t *code,
		   struct gnn_error *err)
{
	uint32_t known = coder->dictionary.count;
	uint16_t length;
	int64_t found;

	memcpy(&length, *record, sizeof(length));
	*record += sizeof(length) + length;
	found = gnn_dictionary_add(&coder->dictionary,
				   (struct gnn_bytes){ (const char *)*record - length, length },
				   err);
	if (found < 0 || (found == known && GNN_GROW(coder->meanings, known + 1, err) < 0))
		return -1;
	*code = (uint32_t)found;
	if (found == known)
		coder->meanings[found] = GNN_NO_NODE;
	if (use == GNN_IDS_MENTION && coder->meanings[found] == GNN_NO_NODE)
		coder->meanings[found] = MENTIONED;
	if (use == GNN_IDS_LIST && found == known)
		memcpy(&coder->meanings[found], *record, sizeof(uint32_t));
	*record += use == GNN_IDS_LIST ? sizeof(uint32_t) : 0;
	return 0;
}

static uint64_t codes_offset(const struct gnn_segment *segment, uint64_t part)
{
	return (segment->first_key + segment->pieces[part].key) * sizeof(uint32_t);
}

static int code_piece(const struct gnn_parts *parts, const struct gnn_segment *segment,
		      uint64_t part, struct coder *coder, struct gnn_error *err)
{
	const struct gnn_piece *piece = &segment->pieces[part];
	size_t count = piece[1].key - piece[0].key;
	size_t bytes = piece[1].byte - piece[0].byte;
	const uint8_t *record;

	if (GNN_GROW(coder->piece, bytes, err) < 0 || GNN_GROW(coder->codes, count, err) < 0)
		return -1;
	record = gnn_spill_view(&parts->pieces, segment->offset + piece->byte, bytes, coder->piece,
				err);
	if (!record)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (code_id(coder, segment->column->use, &record, &coder->codes[i], err) < 0)
			return -1;
	return gnn_spill_write(&parts->codes, codes_offset(segment, part), coder->codes,
			       count * sizeof(uint32_t), err);
}

static int rank_new_ids(const struct job *job, struct part *part, struct coder *coder,
			struct gnn_error *err)
{
	part->code_count = coder->dictionary.count;
	coder->new_codes = gnn_alloc(part->code_count, sizeof(*coder->new_codes), err);
	if (!coder->new_codes || GNN_GROW(coder->meanings, part->code_count, err) < 0)
		return -1;
	for (uint32_t code = 0; code < part->code_count; code++)
		if (coder->meanings[code] == MENTIONED)
			coder->new_codes[part->new_count++] = code;
	gnn_dictionary_sort(&coder->dictionary, coder->new_codes, part->new_count);
	for (uint32_t rank = 0; rank < part->new_count; rank++)
		coder->meanings[coder->new_codes[rank]] = job->listed_count + rank;
	return 0;
}

static int write_summary(struct job *job, struct part *part, const struct coder *coder,
			 struct gnn_error *err)
{
	struct gnn_emitter out = { &job->summaries };
	int status;

	part->meanings_at = job->summaries.bytes;
	status = gnn_spill_append(&job->summaries, coder->meanings,
				  part->code_count * sizeof(*coder->meanings), err);
	out.offset = job->summaries.bytes;
	part->ids = (struct gnn_scanner){ &job->summaries, out.offset };
	for (uint32_t rank = 0; status == 0 && rank < part->new_count; rank++) {
		struct gnn_bytes id =
			gnn_dictionary_word(&coder->dictionary, coder->new_codes[rank]);
		uint16_t length = (uint16_t)id.size;

		status = gnn_emit(&out, &length, sizeof(length), err);
		if (status == 0)
			status = gnn_emit(&out, id.data, id.size, err);
	}
	return gnn_emitter_close(&out, status, err);
}

static int code_part(void *context, uint64_t index, void *buffer, struct gnn_error *err)
{
	struct job *job = context;
	struct coder coder = { 0 };
	int status = 0;

	(void)buffer;
	for (size_t i = 0; status == 0 && i < job->parts.segment_count; i++)
		status = code_piece(&job->parts, &job->parts.segments[i], index, &coder, err);
	if (status == 0)
		status = rank_new_ids(job, &job->each[index], &coder, err);
	if (status == 0) {
		pthread_mutex_lock(&job->lock);
		status = write_summary(job, &job->each[index], &coder, err);
		pthread_mutex_unlock(&job->lock);
	}
	gnn_dictionary_clear(&coder.dictionary);
	gnn_free(coder.meanings);
	gnn_free(coder.new_codes);
	gnn_free(coder.piece);
	gnn_free(coder.codes);
	return status;
}

static int next_id(struct part *part, struct gnn_error *err)
{
	uint16_t length;

	if (gnn_scan_into(&part->ids, &length, sizeof(length), err) < 0)
		return -1;
	part->id = (struct gnn_bytes){ gnn_scan(&part->ids, length, err), length };
	return part->id.data ? 0 : -1;
}

static void sift_down(struct part **heap, size_t count, size_t at)
{
	for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
		struct part *parent = heap[at];

		child += child + 1 < count &&
			 gnn_bytes_compare(heap[child + 1]->id, heap[child]->id) < 0;
		if (gnn_bytes_compare(parent->id, heap[child]->id) < 0)
			return;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static int number_id(struct gnn_roll *roll, struct part *part, struct gnn_error *err)
{
	uint32_t node = (uint32_t)roll->numbering->count;
	struct gnn_key id = { GNN_KEY_TEXT, .text = part->id };
	uint64_t sortable;

	if (roll->numbering->by_value) {
		memcpy(&sortable, part->id.data, sizeof(sortable));
		id = (struct gnn_key){ GNN_KEY_WHOLE, gnn_from_sortable(sortable) };
	}
	if (gnn_roll_add(roll, &id, err) < 0 ||
	    gnn_emit(&part->nodes, &node, sizeof(node), err) < 0)
		return -1;
	return --part->left ? next_id(part, err) : 0;
}

static int merge_heap(struct job *job, struct part **heap, struct gnn_roll *roll,
		      struct gnn_error *err)
{
	size_t bytes = gnn_memory_available() / 8 / job->parts.count;
	size_t count = 0;

	bytes = GNN_MIN(GNN_MAX(bytes, LEAST_STREAM_BYTES), MOST_STREAM_BYTES);
	for (struct part *part = job->each; part < job->each + job->parts.count; part++) {
		part->left = part->new_count;
		part->ids.buffer_bytes = bytes;
		part->nodes_at = job->nodes.bytes;
		part->nodes = (struct gnn_emitter){ &job->nodes, part->nodes_at, bytes / 2 };
		if (!part->left)
			continue;
		if (gnn_spill_extend(&job->nodes, part->left * sizeof(uint32_t), err) < 0 ||
		    next_id(part, err) < 0)
			return -1;
		heap[count++] = part;
	}
	for (size_t at = count / 2; at--;)
		sift_down(heap, count, at);
	while (count) {
		if (number_id(roll, heap[0], err) < 0)
			return -1;
		if (!heap[0]->left)
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
	return 0;
}

static int merge(struct job *job, struct gnn_roll *roll, struct gnn_error *err)
{
	struct part **heap = gnn_alloc(job->parts.count, sizeof(struct part *), err);
	int status = heap ? merge_heap(job, heap, roll, err) : -1;

	for (uint32_t i = 0; i < job->parts.count; i++) {
		gnn_scanner_close(&job->each[i].ids);
		status = gnn_emitter_close(&job->each[i].nodes, status, err);
	}
	gnn_free(heap);
	return status;
}

static int load_meanings(const struct job *job, const struct part *part, uint32_t *meanings,
			 struct gnn_error *err)
{
	uint32_t *nodes = meanings + part->code_count;

	if (gnn_spill_read(&job->summaries, part->meanings_at, meanings,
			   part->code_count * sizeof(*meanings), err) < 0 ||
	    gnn_spill_read(&job->nodes, part->nodes_at, nodes, part->new_count * sizeof(*nodes),
			   err) < 0)
		return -1;
	for (uint32_t code = 0; code < part->code_count; code++)
		if (meanings[code] >= job->listed_count && meanings[code] != GNN_NO_NODE)
			meanings[code] = nodes[meanings[code] - job->listed_count];
	return 0;
}

static int decode_part(void *context, uint64_t index, void *buffer, struct gnn_error *err)
{
	const struct job *job = context;
	const struct gnn_parts *parts = &job->parts;
	uint32_t *meanings = (uint32_t *)buffer + parts->most_keys;

	if (load_meanings(job, &job->each[index], meanings, err) < 0)
		return -1;
	for (size_t i = 0; i < parts->segment_count; i++) {
		uint64_t offset = codes_offset(&parts->segments[i], index);
		size_t bytes = codes_offset(&parts->segments[i], index + 1) - offset;
		uint32_t *codes = gnn_spill_view(&parts->codes, offset, bytes, buffer, err);

		if (!codes)
			return -1;
		for (size_t at = 0; at < bytes / sizeof(*codes); at++)
			codes[at] = meanings[codes[at]];
		if (gnn_spill_write(&parts->codes, offset, codes, bytes, err) < 0)
			return -1;
	}
	return 0;
}

static int decode(struct job *job, struct gnn_error *err)
{
	struct gnn_bulk_loop loop = { decode_part, job, job->parts.count };
	size_t most = 0;

	for (uint32_t i = 0; i < job->parts.count; i++)
		most = GNN_MAX(most, (size_t)job->each[i].code_count + job->each[i].new_count);
	loop.buffer_bytes = (job->parts.most_keys + most) * sizeof(uint32_t);
	return gnn_bulk_run(job->nodes.env, loop, err);
}

static int number(struct job *job, struct gnn_roll *roll, struct gnn_error *err)
{
	struct gnn_bulk_loop loop = { code_part, job };

	if (gnn_parts_deal(&job->parts, err) < 0)
		return -1;
	loop.count = job->parts.count;
	loop.own_bytes = job->parts.part_bytes + GNN_MIB;
	job->each = gnn_alloc(job->parts.count, sizeof(*job->each), err);
	if (!job->each || gnn_bulk_run(job->nodes.env, loop, err) < 0)
		return -1;
	gnn_spill_clear(&job->parts.pieces);
	if (merge(job, roll, err) < 0 || decode(job, err) < 0)
		return -1;
	return gnn_parts_collect(&job->parts, err);
}

int gnn_number_by_parts(struct gnn_roll *roll, struct gnn_error *err)
{
	const struct gnn_env *env = roll->numbering->env;
	struct job job = {
		.parts = { roll->numbering, .pieces = { env }, .choices = { env },
			   .codes = { env } },
		.listed_count = (uint32_t)roll->numbering->count,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.summaries = { env },
		.nodes = { env },
	};
	int status = number(&job, roll, err);

	gnn_parts_clear(&job.parts);
	gnn_free(job.each);
	gnn_spill_clear(&job.summaries);
	gnn_spill_clear(&job.nodes);
	return status;
}
