/* Numbers and dates in text, against the C library. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "formats/text/cell.h"
#include "lib/error.h"
#include "lib/random.h"
#include "t/tap.h"

#define TRIALS 20000

static bool agrees_with_strtod(uint64_t trial)
{
	int exponent = (int)gnn_random_below(gnn_random(1, trial), 240) - 120;
	int digits = (int)gnn_random_below(gnn_random(2, trial), 25);
	double number = ldexp(gnn_random_unit(gnn_random(3, trial)) - 0.5, exponent), got, want;
	char text[128];

	snprintf(text, sizeof(text), trial % 2 ? "%.*e" : "%.*f", digits, number);
	want = strtod(text, NULL);
	return gnn_cell_number(gnn_cell_of(text), false, &got) && (float)got == (float)want &&
	       fabs(got - want) <= fabs(want) * 0x1p-52;
}

static bool agrees_with_gmtime(uint64_t trial)
{
	time_t moment = (time_t)(gnn_random(4, trial) % 8000000000) - 2000000000;
	time_t local = moment + 19800;
	struct tm parts;
	char text[40];
	double got;

	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S+05:30", gmtime_r(&local, &parts));
	return gnn_cell_date(gnn_cell_of(text), &got) && got == (double)moment;
}

static bool always(bool (*holds)(uint64_t trial))
{
	for (uint64_t trial = 0; trial < TRIALS; trial++)
		if (!holds(trial))
			return false;
	return true;
}

static bool is_whole(const char *text, int64_t want)
{
	int64_t got;

	return gnn_cell_whole(gnn_cell_of(text), &got) && got == want;
}

int main(void)
{
	static const char *const no_numbers[] = { "",      "-",    ".",   "e5", "1e",
						  "1.2.3", "0x10", "1,5", "nan" };
	static const char *const no_wholes[] = { "1.5", "1e-1", "9223372036854775808", "1e30",
						 "1.00000000000000000001" };
	int64_t whole;

	tap_check(always(agrees_with_strtod), "numbers agree with strtod");
	tap_check(always(agrees_with_gmtime), "dates agree with gmtime");
	tap_check(is_whole("007", 7) && is_whole("7.0", 7) && is_whole("1e+05", 100000) &&
			  is_whole("1.230000000000000000e+02", 123),
		  "whole numbers have many spellings");
	tap_check(is_whole("9007199254740993", 9007199254740993) &&
			  is_whole("-9223372036854775808", INT64_MIN),
		  "whole numbers never pass through a float");
	for (size_t i = 0; i < GNN_COUNT(no_numbers); i++)
		tap_check(!gnn_cell_is_number(gnn_cell_of(no_numbers[i]), false),
			  "'%s' is no number", no_numbers[i]);
	for (size_t i = 0; i < GNN_COUNT(no_wholes); i++)
		tap_check(!gnn_cell_whole(gnn_cell_of(no_wholes[i]), &whole),
			  "%s is no whole number of 64 bits", no_wholes[i]);
	return tap_done();
}
