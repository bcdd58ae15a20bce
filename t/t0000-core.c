/* The memory budget, sizes as text, and the 16-bit floats. */
#include <errno.h>
#include <math.h>

#include "t/tap.h"
#include "t/units/check.h"

static bool all_are(const uint8_t *bytes, uint64_t first, uint64_t end, uint8_t value)
{
	while (first < end && bytes[first] == value)
		first++;
	return first == end;
}

static void check_growth(void)
{
	uint8_t *array = NULL;
	uint64_t filled = 0;
	unsigned moves = 0;
	struct gnn_error err;
	bool sound = true;

	for (uint64_t count = 0; count < 3 * GNN_MIB; count += count / 2 + 1) {
		require(GNN_GROW(array, count, &err) == 0, &err);
		sound &= (uintptr_t)array % 64 == 0 && all_are(array, 0, filled, 7) &&
			 all_are(array, filled, count, 0);
		memset(array, 7, filled = count);
	}
	tap_check(sound, "a growing array is aligned, keeps its contents and zeroes the rest");
	tap_check(GNN_GROW(array, GNN_GIB, &err) < 0 && all_are(array, 0, filled, 7),
		  "one that cannot grow is unchanged");
	gnn_free(array);
	array = NULL;
	for (uint64_t count = 1; count < 100000; count++) {
		uint64_t before = gnn_memory_available();

		require(GNN_GROW(array, count, &err) == 0, &err);
		moves += gnn_memory_available() != before;
	}
	tap_check(moves < 20, "growing by one allocates rarely");
	gnn_free(array);
}

static void check_budget(void)
{
	uint64_t available = gnn_memory_available();
	struct gnn_error err;
	const char *advice;
	void *half = zeroed(available / 2, 1);

	tap_check(!gnn_alloc(available / 2, 1, &err) && err.code == ENOMEM &&
			  says(&err, "budget of 40M"),
		  "an allocation beyond the budget is refused");
	gnn_error_append(&err, ", or %s", "wait");
	tap_check(err.code == ENOMEM && says(&err, " or more, or wait"),
		  "a second remedy keeps the cause");
	advice = strstr(err.message, "--memory ");
	gnn_memory_set_limit(strtoull(advice + strlen("--memory "), NULL, 10) * GNN_MIB, 1);
	tap_check(gnn_memory_require(available / 2, "it", &err) == 0,
		  "the advised budget suffices");
	gnn_memory_set_limit(40 * GNN_MIB, 1);
	gnn_free(half);
	tap_check(gnn_memory_charge(available, &err) == 0 && gnn_memory_charge(1, &err) < 0,
		  "charges count to the byte");
	gnn_memory_refund(available);
	tap_check(!gnn_alloc((UINT64_MAX >> 3) + 2, 8, &err) && says(&err, "any machine"),
		  "a size that overflows is refused");
}

static bool sizes_read_well(void)
{
	static const struct {
		uint64_t bytes;
		const char *text;
	} cases[] = {
		{ 0, "0" },
		{ 1023, "1023" },
		{ 1024, "1K" },
		{ 1025, "1.1K" },
		{ 2 * GNN_MIB - 1, "2M" },
		{ 10 * GNN_MIB - 1, "10M" },
		{ 10 * GNN_MIB + 1, "11M" },
		{ 3 * GNN_GIB / 2, "1.5G" },
		{ UINT64_MAX, "16777216T" },
	};
	bool right = true;

	for (size_t i = 0; i < GNN_COUNT(cases); i++)
		right &= strcmp(gnn_size_text(cases[i].bytes).text, cases[i].text) == 0;
	return right;
}

struct half {
	const char *name;
	int fraction_bits;
	uint16_t (*narrow)(float value);
	float (*widen)(uint16_t bits);
};

/* By the definition, with infinity's bits standing for the next power of two. */
static double magnitude_of(const struct half *half, unsigned bits)
{
	int bias = (1 << (14 - half->fraction_bits)) - 1;
	int exponent = (int)(bits >> half->fraction_bits);
	double fraction = ldexp(bits % (1U << half->fraction_bits), -half->fraction_bits);

	return exponent ? ldexp(1 + fraction, exponent - bias) : ldexp(fraction, 1 - bias);
}

static bool narrows_to(const struct half *half, float value, unsigned bits)
{
	return half->narrow(value) == bits && half->narrow(-value) == (bits | 0x8000);
}

static bool widens_to(const struct half *half, unsigned bits, double value)
{
	float negative = half->widen((uint16_t)(bits | 0x8000));

	return half->widen((uint16_t)bits) == value && negative == -value && signbit(negative);
}

static void check_half(const struct half *half)
{
	unsigned infinity = 0x7fffU >> half->fraction_bits << half->fraction_bits;
	bool exact = widens_to(half, infinity, INFINITY) && narrows_to(half, INFINITY, infinity);
	bool rounds = narrows_to(half, 0x1.fffffep127F, infinity);
	bool nans = isnan(half->widen(half->narrow(nanf("1"))));

	for (unsigned bits = 0; bits < infinity; bits++) {
		double value = magnitude_of(half, bits);
		float tie = (float)((value + magnitude_of(half, bits + 1)) / 2);

		exact &= widens_to(half, bits, value) && narrows_to(half, (float)value, bits);
		rounds &= narrows_to(half, tie, bits + bits % 2) &&
			  narrows_to(half, nextafterf(tie, 0), bits) &&
			  narrows_to(half, nextafterf(tie, INFINITY), bits + 1);
	}
	for (unsigned bits = 0; bits <= UINT16_MAX; bits++)
		if ((bits & 0x7fff) > infinity)
			nans &= isnan(half->widen(half->narrow(half->widen((uint16_t)bits))));
	tap_check(exact, "every %s converts exactly, both ways", half->name);
	tap_check(rounds, "%s rounds to nearest, ties to even, and overflows", half->name);
	tap_check(nans, "%s keeps NaN", half->name);
}

int main(void)
{
	uint64_t available;

	gnn_memory_set_limit(40 * GNN_MIB, 1);
	available = gnn_memory_available();
	check_growth();
	check_budget();
	tap_check(gnn_memory_available() == available, "all that is freed returns to the budget");
	tap_check(sizes_read_well(), "sizes are rounded up");
	check_half(&(struct half){ "f16", 10, gnn_f16_from_float, gnn_f16_to_float });
	check_half(&(struct half){ "bf16", 7, gnn_bf16_from_float, gnn_bf16_to_float });
	return tap_done();
}
