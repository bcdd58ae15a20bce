#include "lib/bulk/ids/keys.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "lib/bulk/loop.h"
#include "lib/memory.h"
#include "lib/types.h"
#include "lib/whole.h"

#define EXACT_REALS 0x1p53

struct survey {
	struct gnn_keys *keys;
	pthread_mutex_t lock;
	atomic_bool whole;
};

struct translation {
	const struct gnn_keys *keys;
	int64_t base;
	const uint32_t *table;
	const struct gnn_spill *out;
};

void gnn_keys_clear(struct gnn_keys *keys)
{
	gnn_spill_clear(&keys->data);
	gnn_free(keys->runs);
	*keys = (struct gnn_keys){ keys->data };
}

static bool can_continue(const struct gnn_key_run *last, const struct gnn_key_run *run)
{
	return last->kind == run->kind && last->count + run->count <= GNN_RUN_KEYS &&
	       last->bytes + run->bytes <= GNN_RUN_BYTES;
}

int gnn_keys_extend(struct gnn_keys *keys, struct gnn_key_run *run, struct gnn_error *err)
{
	bool continues = keys->run_count && can_continue(&keys->runs[keys->run_count - 1], run);

	run->first = keys->count;
	run->offset =
		continues ? keys->data.bytes : gnn_round_up(keys->data.bytes, sizeof(uint32_t));
	if (gnn_spill_extend(&keys->data, run->offset + run->bytes - keys->data.bytes, err) < 0 ||
	    GNN_GROW(keys->runs, keys->run_count + 1, err) < 0)
		return -1;
	if (continues) {
		keys->runs[keys->run_count - 1].count += run->count;
		keys->runs[keys->run_count - 1].bytes += run->bytes;
	} else {
		keys->runs[keys->run_count++] = *run;
	}
	keys->count += run->count;
	keys->kinds |= run->kind;
	return 0;
}

void gnn_keys_widen_range(struct gnn_keys *keys, int64_t min, int64_t max)
{
	keys->min = keys->has_range ? GNN_MIN(keys->min, min) : min;
	keys->max = keys->has_range ? GNN_MAX(keys->max, max) : max;
	keys->has_range = true;
}

int gnn_keys_open_run(const struct gnn_keys *keys, size_t run, void *buffer,
		      struct gnn_key_cursor *cursor, struct gnn_error *err)
{
	cursor->kind = keys->runs[run].kind;
	cursor->next = gnn_spill_view(&keys->data, keys->runs[run].offset, keys->runs[run].bytes,
				      buffer, err);
	return cursor->next ? 0 : -1;
}

bool gnn_key_is_whole(const struct gnn_key *key, int64_t *value)
{
	if (key->kind == GNN_KEY_TEXT)
		return gnn_whole_parse(key->text.data, key->text.size, value);
	if (key->kind != GNN_KEY_REAL) {
		*value = key->whole;
		return true;
	}
	if (!(fabs(key->real) <= EXACT_REALS))
		return false;
	*value = (int64_t)key->real;
	return (double)*value == key->real;
}

struct gnn_bytes gnn_key_spell(const struct gnn_key *key, char buffer[GNN_SPELLING_BYTES])
{
	int64_t value;

	if (key->kind == GNN_KEY_TEXT)
		return key->text;
	if (gnn_key_is_whole(key, &value))
		return (struct gnn_bytes){ buffer, gnn_whole_spell(value, buffer) };
	snprintf(buffer, GNN_SPELLING_BYTES,
		 (double)(float)key->real == key->real ? "%.9g" : "%.17g", key->real);
	return (struct gnn_bytes){ buffer, strlen(buffer) };
}

static int survey_run(void *context, uint64_t index, void *buffer, struct gnn_error *err)
{
	struct survey *survey = context;
	const struct gnn_key_run *run = &survey->keys->runs[index];
	struct gnn_key_cursor cursor;
	int64_t min = INT64_MAX;
	int64_t max = INT64_MIN;

	if (!survey->whole || run->kind == GNN_KEY_SMALL || run->kind == GNN_KEY_WHOLE)
		return 0;
	if (gnn_keys_open_run(survey->keys, index, buffer, &cursor, err) < 0)
		return -1;
	for (uint32_t i = 0; i < run->count; i++) {
		struct gnn_key key = gnn_key_next(&cursor);
		int64_t value;

		if (!gnn_key_is_whole(&key, &value)) {
			survey->whole = false;
			return 0;
		}
		min = GNN_MIN(min, value);
		max = GNN_MAX(max, value);
	}
	pthread_mutex_lock(&survey->lock);
	gnn_keys_widen_range(survey->keys, min, max);
	pthread_mutex_unlock(&survey->lock);
	return 0;
}

int gnn_keys_survey(struct gnn_keys *keys, bool *whole, struct gnn_error *err)
{
	struct survey survey = { keys, PTHREAD_MUTEX_INITIALIZER, true };
	struct gnn_bulk_loop loop = { survey_run, &survey, keys->run_count, GNN_RUN_BYTES };
	int status = gnn_bulk_run(keys->data.env, loop, err);

	*whole = survey.whole;
	return status;
}

int gnn_keys_each(const struct gnn_keys *keys, gnn_key_visitor *visit, void *context,
		  struct gnn_error *err)
{
	void *buffer = gnn_alloc(GNN_RUN_BYTES, 1, err);
	int status = buffer ? 0 : -1;

	for (size_t run = 0; status == 0 && run < keys->run_count; run++) {
		struct gnn_key_cursor cursor;

		status = gnn_keys_open_run(keys, run, buffer, &cursor, err);
		for (uint32_t i = 0; status == 0 && i < keys->runs[run].count; i++) {
			struct gnn_key key = gnn_key_next(&cursor);

			status = visit(context, keys->runs[run].first + i, &key, err);
		}
	}
	gnn_free(buffer);
	return status;
}

uint32_t *gnn_keys_distances(const struct gnn_keys *keys, size_t run, int64_t base, void *buffer,
			     struct gnn_error *err)
{
	uint32_t *distances = (uint32_t *)((uint8_t *)buffer + GNN_RUN_BYTES);
	struct gnn_key_cursor cursor;

	if (gnn_keys_open_run(keys, run, buffer, &cursor, err) < 0)
		return NULL;
	if (cursor.kind == GNN_KEY_SMALL && base == 0)
		return (uint32_t *)cursor.next;
	for (uint32_t i = 0; i < keys->runs[run].count; i++) {
		struct gnn_key key = gnn_key_next(&cursor);
		int64_t value = base;

		gnn_key_is_whole(&key, &value);
		distances[i] = (uint32_t)((uint64_t)value - (uint64_t)base);
	}
	return distances;
}

static int translate_run(void *context, uint64_t index, void *buffer, struct gnn_error *err)
{
	const struct translation *job = context;
	const struct gnn_key_run run = job->keys->runs[index];
	const uint32_t *table = job->table;
	uint32_t *values = gnn_keys_distances(job->keys, index, job->base, buffer, err);

	if (!values)
		return -1;
	for (uint32_t i = 0; table && i < run.count; i++)
		values[i] = table[values[i]];
	return gnn_spill_write(job->out, run.first * sizeof(*values), values,
			       run.count * sizeof(*values), err);
}

int gnn_keys_translate(struct gnn_keys *keys, int64_t base, const uint32_t *table,
		       struct gnn_spill *out, struct gnn_error *err)
{
	bool in_place = keys->kinds == GNN_KEY_SMALL;
	struct translation job = { keys, base, table, in_place ? &keys->data : out };
	struct gnn_bulk_loop loop = { translate_run, &job, keys->run_count, GNN_DISTANCE_BYTES };

	if (!in_place && gnn_spill_extend(out, keys->count * sizeof(uint32_t), err) < 0)
		return -1;
	if ((!in_place || base || table) && gnn_bulk_run(out->env, loop, err) < 0)
		return -1;
	if (in_place)
		gnn_spill_move(out, &keys->data);
	gnn_spill_clear(&keys->data);
	return 0;
}
