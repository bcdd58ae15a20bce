/* Passes over the features' values: filling those that are missing, and narrowing them. */
#include "formats/import/steps/features.h"

#include <inttypes.h>
#include <math.h>

#include "lib/bulk/loop.h"
#include "lib/memory.h"

#define BATCH_VALUES ((size_t)1 << 16)
#define INT8_LIMIT 127

/* Some values, and the column of each. */
struct batch {
	uint64_t first;
	size_t count;
	float values[BATCH_VALUES];
	uint32_t columns[BATCH_VALUES];
	uint16_t narrowed[BATCH_VALUES];
};

struct pass {
	const struct gnn_feature_values *features;
	int (*visit)(struct pass *pass, struct batch *batch, struct gnn_error *err);
	double *sums;      /* by column */
	uint64_t *missing; /* by column */
	const float *fills;
	float *scales;
	enum gnn_type type;
	struct gnn_spill narrowed;
};

static int visit_batch(void *context, uint64_t index, void *buffer, struct gnn_error *err)
{
	struct pass *pass = context;
	const struct gnn_feature_values *features = pass->features;
	struct batch *batch = buffer;
	uint64_t offset = index * sizeof(batch->values);
	uint32_t column;
	size_t bytes;

	batch->first = index * BATCH_VALUES;
	batch->count = GNN_MIN(BATCH_VALUES, features->count - batch->first);
	bytes = batch->count * sizeof(float);
	if (gnn_spill_read(features->values, offset, batch->values, bytes, err) < 0 ||
	    (features->columns &&
	     gnn_spill_read(features->columns, offset, batch->columns, bytes, err) < 0))
		return -1;
	column = (uint32_t)(batch->first % features->width);
	for (size_t i = 0; !features->columns && i < batch->count; i++) {
		batch->columns[i] = column;
		column = column + 1 < features->width ? column + 1 : 0;
	}
	return pass->visit(pass, batch, err);
}

/* A pass that gathers totals runs in order, on one thread. */
static int run_pass(struct pass *pass,
		    int (*visit)(struct pass *, struct batch *, struct gnn_error *), bool in_order,
		    struct gnn_error *err)
{
	struct gnn_env env = *pass->features->values->env;
	struct gnn_bulk_loop loop = { visit_batch, pass,
				      gnn_divide_up(pass->features->count, BATCH_VALUES),
				      sizeof(struct batch) };

	pass->visit = visit;
	if (in_order)
		env.pool = NULL;
	return gnn_bulk_run(&env, loop, err);
}

static int add_sums(struct pass *pass, struct batch *batch, struct gnn_error *err)
{
	(void)err;
	for (size_t i = 0; i < batch->count; i++) {
		if (isfinite(batch->values[i]))
			pass->sums[batch->columns[i]] += batch->values[i];
		else
			pass->missing[batch->columns[i]]++;
	}
	return 0;
}

static int put_fills(struct pass *pass, struct batch *batch, struct gnn_error *err)
{
	for (size_t i = 0; i < batch->count; i++)
		if (!isfinite(batch->values[i]))
			batch->values[i] = pass->fills[batch->columns[i]];
	return gnn_spill_write(pass->features->values, batch->first * sizeof(float), batch->values,
			       batch->count * sizeof(float), err);
}

static int find_means(const struct gnn_feature_values *features, uint64_t rows, float *means,
		      struct gnn_error *err)
{
	struct pass pass = { features, .sums = gnn_alloc(features->width, sizeof(double), err),
			     .missing = gnn_alloc(features->width, sizeof(uint64_t), err) };
	int status = pass.sums && pass.missing ? run_pass(&pass, add_sums, true, err) : -1;

	for (uint32_t column = 0; status == 0 && column < features->width; column++)
		if (rows > pass.missing[column])
			means[column] =
				(float)(pass.sums[column] / (double)(rows - pass.missing[column]));
	gnn_free(pass.sums);
	gnn_free(pass.missing);
	return status;
}

/* A bare array becomes one column of the schema, so that --like finds the means there. */
static int record_means(struct gnn_schema *schema, const float *means, struct gnn_error *err)
{
	if (schema->column_count)
		return 0;
	schema->columns = gnn_alloc(1, sizeof(*schema->columns), err);
	if (!schema->columns)
		return -1;
	schema->column_count = 1;
	*schema->columns =
		(struct gnn_column){ gnn_strdup("", err), GNN_COLUMN_VECTOR, schema->feature_width,
				     NULL, gnn_alloc(schema->feature_width, sizeof(float), err) };
	if (!schema->columns->name || !schema->columns->fills)
		return -1;
	memcpy(schema->columns->fills, means, schema->feature_width * sizeof(float));
	return 0;
}

static bool recall_fills(const struct gnn_schema *schema, float *fills)
{
	bool any = false;

	for (uint32_t i = 0; i < schema->column_count; fills += schema->columns[i++].width) {
		if (schema->columns[i].fills)
			memcpy(fills, schema->columns[i].fills,
			       schema->columns[i].width * sizeof(*fills));
		any |= schema->columns[i].fills != NULL;
	}
	return any;
}

static int refuse_missing(const struct gnn_sink_table *table,
			  const struct gnn_feature_values *features,
			  const struct gnn_sink_column *column, struct gnn_error *err)
{
	uint64_t first = column->first_not_finite;

	gnn_error_set(err,
		      "a feature is missing, NaN or infinite (%" PRIu64
		      " in all); give --missing zero or mean",
		      column->not_finite);
	if (!features->columns)
		return gnn_fail_at(err, "%s", gnn_table_place(table, first / features->width).text);
	if (table->info.kind == GNN_TABLE_ENTRIES)
		return gnn_fail_at(err, "%s", gnn_table_place(table, first).text);
	return gnn_fail_at(err, "%s: entry %" PRIu64 " (from 0)", table->info.name, first);
}

static int choose_fills(struct gnn_importer *importer, const struct gnn_sink_table *table,
			const struct gnn_feature_values *features, float *fills,
			struct gnn_error *err)
{
	uint64_t rows =
		table->info.kind == GNN_TABLE_NODES ? table->rows : importer->contents.node_count;
	const struct gnn_sink_column *column =
		&table->columns[features->columns ? GNN_FIELD_ENTRY_VALUES : GNN_FIELD_FEATURES];
	struct gnn_schema *schema = &importer->contents.schema;
	bool recalled = importer->options->like && recall_fills(schema, fills);

	if (!recalled && importer->options->missing == GNN_MISSING_FAIL)
		return refuse_missing(table, features, column, err);
	gnn_note(importer->env, "filled %" PRIu64 " missing feature%s", column->not_finite,
		 gnn_plural(column->not_finite));
	if (recalled || importer->options->missing == GNN_MISSING_ZERO)
		return 0;
	return find_means(features, rows, fills, err) < 0 ? -1 : record_means(schema, fills, err);
}

int gnn_features_fill(struct gnn_importer *importer, const struct gnn_sink_table *table,
		      const struct gnn_feature_values *features, struct gnn_error *err)
{
	float *fills = gnn_alloc(features->width, sizeof(*fills), err);
	struct pass pass = { features, .fills = fills };
	int status = fills ? choose_fills(importer, table, features, fills, err) : -1;

	if (status == 0)
		status = run_pass(&pass, put_fills, false, err);
	gnn_free(fills);
	return status;
}

static int find_maxima(struct pass *pass, struct batch *batch, struct gnn_error *err)
{
	(void)err;
	for (size_t i = 0; i < batch->count; i++) {
		float *scale = &pass->scales[batch->columns[i]];

		*scale = GNN_MAX(*scale, fabsf(batch->values[i]));
	}
	return 0;
}

static int make_scales(struct gnn_importer *importer, struct pass *pass, struct gnn_error *err)
{
	uint32_t width = pass->features->width;

	pass->scales = gnn_alloc(width, sizeof(*pass->scales), err);
	if (!pass->scales || run_pass(pass, find_maxima, true, err) < 0)
		return -1;
	for (float *scale = pass->scales; scale < pass->scales + width; scale++)
		*scale = isnormal(*scale / INT8_LIMIT) ? *scale / INT8_LIMIT : 1;
	gnn_importer_declare(importer, GNN_FEATURE_SCALES, GNN_F32, 1, width);
	return gnn_spill_append(&importer->arrays[GNN_FEATURE_SCALES], pass->scales,
				width * sizeof(float), err);
}

static int narrow_to_halves(enum gnn_type type, struct batch *batch, struct gnn_error *err)
{
	uint16_t (*narrow)(float) = type == GNN_F16 ? gnn_f16_from_float : gnn_bf16_from_float;
	uint16_t infinity = narrow(INFINITY);

	for (size_t i = 0; i < batch->count; i++) {
		batch->narrowed[i] = narrow(batch->values[i]);
		if ((batch->narrowed[i] & infinity) == infinity)
			return gnn_fail(
				err,
				"feature %u (from 0) has the value %g, which is too large for %s; "
				"give another --feature-type",
				batch->columns[i], batch->values[i], gnn_type_name(type));
	}
	return 0;
}

static int narrow_batch(struct pass *pass, struct batch *batch, struct gnn_error *err)
{
	size_t size = gnn_type_size(pass->type);
	int8_t *steps = (int8_t *)batch->narrowed;

	if (pass->type != GNN_I8 && narrow_to_halves(pass->type, batch, err) < 0)
		return -1;
	for (size_t i = 0; pass->type == GNN_I8 && i < batch->count; i++)
		steps[i] = (int8_t)lrintf(batch->values[i] / pass->scales[batch->columns[i]]);
	return gnn_spill_write(&pass->narrowed, batch->first * size, batch->narrowed,
			       batch->count * size, err);
}

int gnn_features_narrow(struct gnn_importer *importer, const struct gnn_feature_values *features,
			enum gnn_type type, struct gnn_error *err)
{
	struct pass pass = { features, .type = type, .narrowed = { importer->env } };
	int status = 0;

	if (type == GNN_F32)
		return 0;
	if (type == GNN_I8)
		status = make_scales(importer, &pass, err);
	if (status == 0)
		status = gnn_spill_extend(&pass.narrowed, features->count * gnn_type_size(type),
					  err);
	if (status == 0)
		status = run_pass(&pass, narrow_batch, false, err);
	gnn_spill_move(features->values, &pass.narrowed);
	gnn_free(pass.scales);
	return status;
}
