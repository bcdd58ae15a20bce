#include "tools/train/quantize.h"

#include <stdlib.h>

#include "lib/ranks/ranks.h"
#include "tools/train/shared.h"
#include "trainer/quant/layers.h"

/* Those of Tailor et al., 2021. */
static const float degree_quant_clip[2] = { 0.001F, 0.01F };
static const float degree_quant_protect[2] = { 0, 0.1F };

static struct gnn_quantization wanted = {
	.chunk_count = 1,
	.act_bits = GNN_BITS_OFF,
	.weight_bits = GNN_BITS_OFF,
	.agg_bits = GNN_BITS_OFF,
	.order = GNN_ORDER_AUTO,
};
static bool by_chunk;
static bool degree_quant;

static int parse_bits(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	const uint32_t *bits = option->target;

	if (cli_positive(option, text, err) < 0 || (*bits > GNN_MAX_BITS && *bits != GNN_BITS_OFF))
		return gnn_fail(err, "expected 1 to %d, or %d for none, found '%s'", GNN_MAX_BITS,
				GNN_BITS_OFF, text);
	return 0;
}

static int parse_mixed(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	uint32_t *bits = option->target;
	uint32_t count;

	if (parse_numbers(text, 1, bits, 2, &count, err) < 0 || bits[0] > bits[1] ||
	    bits[1] > GNN_MAX_BITS)
		return gnn_fail(err, "expected MIN,MAX with 1 <= MIN <= MAX <= %d, found '%s'",
				GNN_MAX_BITS, text);
	return 0;
}

static int parse_clip(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	float *shares = option->target;
	double share;

	if (cli_rate(&(struct cli_option){ .target = &share }, text, err) < 0 || share > 0.25)
		return gnn_fail(err, "expected a share from 0 to 0.25, found '%s'", text);
	shares[0] = shares[1] = (float)share;
	return 0;
}

static int parse_protect(const struct cli_option *option, const char *text, struct gnn_error *err)
{
	float *chances = option->target;
	char *comma;
	char *end = NULL;

	chances[0] = strtof(text, &comma);
	if (comma != text && *comma == ',')
		chances[1] = strtof(comma + 1, &end);
	if (!end || end == comma + 1 || *end ||
	    !(chances[0] >= 0 && chances[0] <= chances[1] && chances[1] < 1))
		return gnn_fail(err, "expected MIN,MAX with 0 <= MIN <= MAX < 1, found '%s'", text);
	return 0;
}

const struct cli_option quantize_options[] = {
	{ "act-bits", "N", parse_bits, &wanted.act_bits,
	  "of products' inputs, 1 to 16 (32 is off)" },
	{ "weight-bits", "N", parse_bits, &wanted.weight_bits, "of weights (32)" },
	{ "agg-bits", "N", parse_bits, &wanted.agg_bits, "of what is aggregated (32)" },
	{ "chunk-quant", NULL, cli_flag, &by_chunk,
	  "give each of gnn-partition's chunks its ranges" },
	{ "mixed-bits", "MIN,MAX", parse_mixed, wanted.mixed_bits,
	  "and its act and agg width, by its mean degree" },
	{ "degree-quant", NULL, cli_flag, &degree_quant, "clip and protect as Degree-Quant does" },
	{ "clip", "SHARE", parse_clip, wanted.clip,
	  "leave this much of each tail out of a range (0)" },
	{ "protect", "MIN,MAX", parse_protect, wanted.protect,
	  "a node's chance to stay unrounded, by its degree (0,0)" },
	{ "quant-order", "aggregate|project|auto", cli_choice, &wanted.order,
	  "the first layer's first step (project if sparse)" },
	{ 0 },
};

static void apply_defaults(void)
{
	if (wanted.mixed_bits[1])
		wanted.act_bits = wanted.agg_bits = wanted.mixed_bits[1];
	wanted.by_chunk = by_chunk || wanted.mixed_bits[1];
	for (int i = 0; degree_quant && i < 2; i++) {
		if (!cli_given("clip"))
			wanted.clip[i] = degree_quant_clip[i];
		if (!cli_given("protect"))
			wanted.protect[i] = degree_quant_protect[i];
	}
}

int settle_quantization(const char *model, struct gnn_quantization *quantization,
			struct gnn_error *err)
{
	if (wanted.mixed_bits[1] && (cli_given("act-bits") || cli_given("agg-bits")))
		return gnn_fail_misuse(err, "--mixed-bits sets the widths that --act-bits and "
					    "--agg-bits do; give one or the other");
	apply_defaults();

	bool rounds_rows = wanted.act_bits != GNN_BITS_OFF || wanted.agg_bits != GNN_BITS_OFF;
	bool given = cli_given("act-bits") || cli_given("agg-bits");
	const char *ranging = CLI_FIRST_GIVEN("chunk-quant", "degree-quant", "clip", "protect");

	/* Given as 32, the widths turn these off too, so that one command line serves a sweep. */
	if (!rounds_rows && !given && ranging)
		return gnn_fail_misuse(err, "--%s needs --act-bits, --agg-bits or --mixed-bits",
				       ranging);
	if (!rounds_rows && wanted.weight_bits == GNN_BITS_OFF) {
		if (cli_given("quant-order") && !given && !cli_given("weight-bits"))
			return gnn_fail_misuse(err,
					       "--quant-order needs a width, such as --act-bits 8");
		return 0;
	}
	if (gnn_quant_kind_of(model) == GNN_QUANT_NONE)
		return gnn_fail_misuse(err, "%s cannot be quantised; sage, gcn and gin can", model);
	if (wanted.clip[0] > 0 && gnn_rank_count() > 1)
		return gnn_fail_misuse(err,
				       "clipping needs all of a batch's values in one place, so "
				       "it cannot run on several ranks; give --clip 0");
	*quantization = wanted;
	return 0;
}
