/*
 * Makes and shows arrays for the shell tests, on stdout.
 *
 *   arraytool npy DTYPE SHAPE VALUE...     the values in stored order; "F2,3" is column-major
 *   arraytool pack FORMAT[.FILTER] FILE... an archive, or with "raw" a compressed file
 *   arraytool show NPZ KEY...              each member's values on a line
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/arrays/npy.h"
#include "t/arrays/pack.h"

#define MAX_FILES 64

static void put_bytes(const void *item, size_t bytes, bool reversed)
{
	for (size_t i = 0; i < bytes; i++)
		putchar(((const unsigned char *)item)[reversed ? bytes - 1 - i : i]);
}

static void put_float(const char *text, size_t size, bool reversed)
{
	union {
		long double widest;
		double wide;
		float narrow;
		uint16_t half;
	} value = { strtold(text, NULL) };

	if (size == 8)
		value.wide = strtod(text, NULL);
	else if (size == 4)
		value.narrow = strtof(text, NULL);
	else if (size == 2)
		value.half = gnn_f16_from_float(strtof(text, NULL));
	put_bytes(&value, size, reversed);
}

/* A string's bytes are taken as Latin-1. */
static void put_value(const char *dtype, const char *text)
{
	size_t size = strtoul(dtype + 2, NULL, 10), length = strlen(text);
	bool reversed = dtype[0] == '>';
	uint64_t whole = strtoull(text, NULL, 10);

	if (dtype[1] == 'f')
		put_float(text, size, reversed);
	else if (dtype[1] != 'S' && dtype[1] != 'U')
		put_bytes(&whole, GNN_MIN(size, sizeof(whole)), reversed);
	for (size_t i = 0; (dtype[1] == 'S' || dtype[1] == 'U') && i < size; i++) {
		uint32_t point = i < length ? (unsigned char)text[i] : 0;

		put_bytes(&point, dtype[1] == 'U' ? 4 : 1, reversed);
	}
}

static int write_npy(const char *dtype, const char *shape, char **values)
{
	bool column_major = shape[0] == 'F';
	char dict[118];

	snprintf(dict, sizeof(dict), "{'descr': '%s', 'fortran_order': %s, 'shape': (%s%s), }",
		 dtype, column_major ? "True" : "False", shape + column_major, shape[0] ? "," : "");
	printf("\x93NUMPY%c%c%c%c%-117s\n", 1, 0, 118, 0, dict);
	for (; *values; values++)
		put_value(dtype, *values);
	return 0;
}

static bool load(struct pack_file *file)
{
	FILE *in = fopen(file->name, "rb"), *out;

	if (!in)
		return false;
	out = open_memstream(&file->data, &file->bytes);
	for (int byte; (byte = getc(in)) != EOF;)
		putc(byte, out);
	fclose(in);
	return fclose(out) == 0;
}

static int write_archive(char *format, char **paths)
{
	struct pack_file files[MAX_FILES] = { 0 }, packed;
	char *filter = format;
	size_t count = 0;

	strsep(&filter, ".");
	for (; paths[count] && count < MAX_FILES; count++) {
		files[count].name = paths[count];
		if (!load(&files[count])) {
			perror(paths[count]);
			exit(1);
		}
	}
	packed = pack(format, filter, files, count);
	fwrite(packed.data, 1, packed.bytes, stdout);
	free(packed.data);
	while (count > 0)
		free(files[--count].data);
	return 0;
}

static int show_member(const struct gnn_npz *npz, const char *key, struct gnn_error *err)
{
	struct gnn_npy *array = gnn_npz_open_array(npz, key, err);
	const char *text = array ? "" : NULL;
	size_t bytes;

	for (uint64_t i = 0; text && i < gnn_npy_header(array)->count; i++)
		if ((text = gnn_npy_read_text(array, &bytes, err)))
			printf("%s%s", i ? " " : "", text);
	putchar('\n');
	gnn_npy_close(array);
	return text ? 0 : -1;
}

static int show(const char *path, char **keys)
{
	const struct gnn_env env = { 0 };
	struct gnn_error err;
	struct gnn_source *source = gnn_source_open(path, &env, &err);
	struct gnn_npz *npz = source ? gnn_npz_open(source, &err) : NULL;
	int status = npz ? 0 : -1;

	for (; status == 0 && *keys; keys++)
		status = show_member(npz, *keys, &err);
	if (status < 0)
		fprintf(stderr, "arraytool: %s\n", err.message);
	gnn_npz_close(npz);
	gnn_source_close(source);
	return status < 0;
}

int main(int argc, char **argv)
{
	if (argc >= 4 && strcmp(argv[1], "npy") == 0)
		return write_npy(argv[2], argv[3], argv + 4);
	if (argc >= 4 && strcmp(argv[1], "pack") == 0)
		return write_archive(argv[2], argv + 3);
	if (argc >= 4 && strcmp(argv[1], "show") == 0)
		return show(argv[2], argv + 3);
	fputs("usage: arraytool npy|pack|show ARGUMENT...\n", stderr);
	return 2;
}
