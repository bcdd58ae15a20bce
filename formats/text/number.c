/* Numbers and dates, read the same in every locale and without a terminator. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "formats/text/cell.h"
#include "lib/error.h"
#include "lib/whole.h"

#define FULL_MANTISSA 1000000000000000000u /* another digit might not fit */
#define LARGEST_EXPONENT 100000
#define MINUS_SIGN "\xe2\x88\x92"

/* mantissa * 10^exponent */
struct decimal {
	uint64_t mantissa;
	int64_t exponent;
	bool negative;
};

/* Signs are as good as random, so no branch depends on one. */
static inline const char *scan_sign(const char *at, const char *end, bool *negative)
{
	char first = at < end ? *at : (char)0;

	if (first == MINUS_SIGN[0] && end - at >= 3 && memcmp(at, MINUS_SIGN, 3) == 0) {
		*negative = true;
		return at + 3;
	}
	*negative = first == '-';
	return at + ((first == '-') | (first == '+'));
}

static inline const char *scan_digits(const char *at, const char *end, bool fraction,
				      struct decimal *number)
{
	uint64_t mantissa = number->mantissa;
	const char *first = at;

	for (; at < end && gnn_is_digit(*at) && mantissa < FULL_MANTISSA; at++)
		mantissa = mantissa * 10 + (uint64_t)(*at - '0');
	number->mantissa = mantissa;
	if (fraction)
		number->exponent -= at - first;
	for (; at < end && gnn_is_digit(*at); at++)
		number->exponent += !fraction;
	return at;
}

static const char *scan_exponent(const char *mark, const char *end, struct decimal *number)
{
	bool negative;
	const char *at = scan_sign(mark + 1, end, &negative);
	int64_t exponent = 0;

	if (at == end || !gnn_is_digit(*at))
		return mark;
	for (; at < end && gnn_is_digit(*at); at++)
		if (exponent < LARGEST_EXPONENT)
			exponent = exponent * 10 + (*at - '0');
	number->exponent += negative ? -exponent : exponent;
	return at;
}

static inline const char *scan_decimal(const char *at, const char *end, bool decimal_comma,
				       struct decimal *number)
{
	const char *first;
	bool has_digits;

	*number = (struct decimal){ 0 };
	first = scan_sign(at, end, &number->negative);
	at = scan_digits(first, end, false, number);
	has_digits = at > first;
	if (end - at > 1 && decimal_comma && *at == ',' && has_digits && gnn_is_digit(at[1])) {
		at = scan_digits(at + 1, end, true, number);
	} else if (at < end && *at == '.') {
		first = at + 1;
		at = scan_digits(first, end, true, number);
		has_digits |= at > first;
	}
	if (!has_digits)
		return NULL;
	return at < end && (*at == 'e' || *at == 'E') ? scan_exponent(at, end, number) : at;
}

static double extreme_magnitude(struct decimal number)
{
	char text[48];

	snprintf(text, sizeof(text), "%llue%lld", (unsigned long long)number.mantissa,
		 (long long)number.exponent);
	return strtod(text, NULL);
}

static inline double magnitude(const struct decimal *number)
{
	static const double powers[] = { 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
					 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
					 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22 };
	uint64_t places = (uint64_t)llabs(number->exponent);

	if (places >= GNN_COUNT(powers))
		return extreme_magnitude(*number);
	/* Both operands are exact, so the result is rounded once. */
	if (number->mantissa >> 53 == 0)
		return number->exponent < 0 ? (double)number->mantissa / powers[places]
					    : (double)number->mantissa * powers[places];
	return (double)(number->exponent < 0 ? (long double)number->mantissa / powers[places]
					     : (long double)number->mantissa * powers[places]);
}

const char *gnn_scan_number(const char *at, const char *end, bool decimal_comma, double *value)
{
	struct decimal number;

	at = scan_decimal(at, end, decimal_comma, &number);
	if (at)
		*value = magnitude(&number) * (1 - 2 * (int)number.negative);
	return at;
}

bool gnn_cell_number(struct gnn_cell cell, bool decimal_comma, double *value)
{
	const char *end = cell.text + cell.bytes;
	const char *stop = gnn_scan_number(cell.text, end, decimal_comma, value);
	bool negative;

	if (stop)
		return stop == end;
	cell = gnn_cell_between(scan_sign(cell.text, end, &negative), end);
	if (gnn_cell_rank(cell, "inf infinity") < 0)
		return false;
	*value = negative ? -INFINITY : INFINITY;
	return true;
}

bool gnn_cell_is_number(struct gnn_cell cell, bool decimal_comma)
{
	double value;

	return gnn_cell_number(cell, decimal_comma, &value);
}

bool gnn_cell_may_be_thousands(struct gnn_cell cell, char mark)
{
	uint32_t sign = cell.bytes && cell.text[0] == '-';

	return cell.bytes >= sign + 5 && cell.bytes <= sign + 7 && cell.text[sign] != '0' &&
	       cell.text[cell.bytes - 4] == mark;
}

bool gnn_cell_whole(struct gnn_cell cell, int64_t *value)
{
	return gnn_whole_parse(cell.text, cell.bytes, value);
}

struct scanner {
	const char *at;
	const char *end;
};

static bool take_any(struct scanner *in, const char *bytes)
{
	if (in->at == in->end || !*in->at || !strchr(bytes, *in->at))
		return false;
	in->at++;
	return true;
}

static bool take_part(struct scanner *in, int fewest, int most, int largest, int *value)
{
	int digits = 0;

	for (*value = 0; digits < most && in->at < in->end && gnn_is_digit(*in->at); digits++)
		*value = *value * 10 + (*in->at++ - '0');
	return digits >= fewest && *value <= largest;
}

static bool take_day(struct scanner *in, double *seconds)
{
	struct tm date = { 0 };
	int month;

	if (!take_part(in, 4, 4, 9999, &date.tm_year) || !take_any(in, "-/") ||
	    !take_part(in, 1, 2, 12, &month) || !take_any(in, "-/") ||
	    !take_part(in, 1, 2, 31, &date.tm_mday))
		return false;
	date.tm_year -= 1900;
	date.tm_mon = month - 1;
	*seconds = (double)timegm(&date);
	/* A day that the month lacks has been carried into another. */
	return date.tm_mon == month - 1;
}

static bool take_clock(struct scanner *in, double *seconds)
{
	int hour, minute, second = 0;
	double fraction = 0;

	if (!take_part(in, 1, 2, 24, &hour) || !take_any(in, ":") ||
	    !take_part(in, 2, 2, 59, &minute))
		return false;
	if (take_any(in, ":") && !take_part(in, 2, 2, 60, &second))
		return false;
	if (take_any(in, ".,")) {
		struct decimal number = { 0 };

		in->at = scan_digits(in->at, in->end, true, &number);
		fraction = magnitude(&number);
	}
	*seconds += hour * 3600 + minute * 60 + second + fraction;
	return true;
}

static bool take_zone(struct scanner *in, double *seconds)
{
	int hours, minutes = 0;
	bool west;

	take_any(in, " ");
	if (in->at == in->end || gnn_cell_rank(gnn_cell_between(in->at, in->end), "z utc gmt") >= 0)
		return true;
	west = *in->at == '-';
	if (!take_any(in, "+-") || !take_part(in, 2, 2, 23, &hours))
		return false;
	if ((take_any(in, ":") || in->at < in->end) && !take_part(in, 2, 2, 59, &minutes))
		return false;
	*seconds += (west ? 1 : -1) * (hours * 3600 + minutes * 60);
	return in->at == in->end;
}

bool gnn_cell_date(struct gnn_cell cell, double *seconds)
{
	struct scanner in = { cell.text, cell.text + cell.bytes };

	if (!take_day(&in, seconds))
		return false;
	return in.at == in.end ||
	       (take_any(&in, "Tt ") && take_clock(&in, seconds) && take_zone(&in, seconds));
}
