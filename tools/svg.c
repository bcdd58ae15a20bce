#include "tools/svg.h"

#include <stdlib.h>
#include <string.h>

#include "formats/text/encoding.h"
#include "lib/file.h"
#include "tools/cli.h"

int svg_check_name(const char *path, struct gnn_error *err)
{
	const char *suffix = path ? strrchr(path, '.') : NULL;

	if (!path || cli_is_standard(path) || (suffix && strcasecmp(suffix, ".svg") == 0))
		return 0;
	return gnn_fail_misuse(err, "--plot: expected a name that ends in .svg, found '%s'", path);
}

/* The length of the character at `text`, or 0 if XML has no such character. */
static size_t character_bytes(const char *text)
{
	if ((unsigned char)*text < ' ')
		return 0;
	if (strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0)
		return 0;
	return gnn_utf8_length(text, strnlen(text, 4));
}

void svg_escape(FILE *file, const char *text)
{
	while (*text) {
		size_t bytes = character_bytes(text);

		if (bytes == 0)
			fputs("&#xFFFD;", file);
		else if (strchr("<>&\"'", *text))
			fprintf(file, "&#%d;", *text);
		else
			fwrite(text, 1, bytes, file);
		text += bytes ? bytes : 1;
	}
}

void svg_text(FILE *file, double x, double y, const char *anchor, const char *text)
{
	fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
	svg_escape(file, text);
	fputs("</text>\n", file);
}

static int save(const char *path, const char *text, size_t bytes, struct gnn_error *err)
{
	struct gnn_output *output = gnn_output_open(path, err);
	int status = -1;

	if (output && gnn_output_append(output, text, bytes, err) == 0)
		status = gnn_output_commit(output, err);
	gnn_output_close(output);
	return status;
}

int svg_write(const char *path, const struct svg_picture *picture, struct gnn_error *err)
{
	char *text = NULL;
	size_t bytes = 0;
	FILE *file = open_memstream(&text, &bytes);
	int status;

	if (!file)
		return gnn_fail_errno(err, "cannot draw %s", path);
	fprintf(file,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
		"viewBox=\"0 0 %u %u\" font-family=\"sans-serif\" font-size=\"12\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		picture->width, picture->height, picture->width, picture->height);
	picture->draw(file, picture->context);
	fputs("</svg>\n", file);
	status = ferror(file);
	if (fclose(file) != 0 || status)
		status = gnn_fail_errno(err, "cannot draw %s", path);
	else
		status = save(path, text, bytes, err);
	free(text);
	return status;
}
