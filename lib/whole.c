#include "lib/whole.h"

#include <string.h>

#define MOST_EXPONENT_DIGITS 3

/* digits * 10^scale, where the digits end in no zero. */
struct decimal {
	uint64_t digits;
	int64_t scale;
	bool too_long;
};

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool take_sign(const char **at, const char *end)
{
	if (*at == end || (**at != '-' && **at != '+'))
		return false;
	return *(*at)++ == '-';
}

static void apply_scale(struct decimal *number)
{
	for (; number->scale > 0 && !number->too_long; number->scale--)
		number->too_long = __builtin_mul_overflow(number->digits, 10, &number->digits);
}

static size_t take_digits(const char **at, const char *end, struct decimal *number)
{
	const char *start = *at;

	for (; *at < end && is_digit(**at); ++*at) {
		number->scale++;
		if (**at == '0')
			continue;
		apply_scale(number);
		number->too_long |=
			__builtin_add_overflow(number->digits, **at - '0', &number->digits);
	}
	return (size_t)(*at - start);
}

static bool take_exponent(const char *at, const char *end, struct decimal *number)
{
	bool negative = take_sign(&at, end);
	int exponent = 0;

	if (at == end || end - at > MOST_EXPONENT_DIGITS)
		return false;
	for (; at < end && is_digit(*at); at++)
		exponent = exponent * 10 + (*at - '0');
	number->scale += negative ? -exponent : exponent;
	return at == end;
}

bool gnn_whole_parse(const char *text, size_t bytes, int64_t *value)
{
	const char *end = text + bytes;
	bool negative = take_sign(&text, end);
	struct decimal number = { 0 };

	if (take_digits(&text, end, &number) == 0)
		return false;
	if (text < end && *text == '.') {
		text++;
		size_t places = take_digits(&text, end, &number);

		number.scale -= (int64_t)places;
	}
	if (text < end &&
	    ((*text != 'e' && *text != 'E') || !take_exponent(text + 1, end, &number)))
		return false;
	apply_scale(&number);
	if (number.too_long || (number.scale < 0 && number.digits != 0) ||
	    number.digits > (uint64_t)INT64_MAX + negative)
		return false;
	*value = (int64_t)(negative ? -number.digits : number.digits);
	return true;
}

size_t gnn_whole_spell(int64_t value, char text[GNN_WHOLE_BYTES])
{
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
	char digits[GNN_WHOLE_BYTES];
	size_t start = sizeof(digits);

	do
		digits[--start] = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		digits[--start] = '-';
	memcpy(text, digits + start, sizeof(digits) - start);
	return sizeof(digits) - start;
}
