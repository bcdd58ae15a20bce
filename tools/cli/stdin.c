/* A launcher gives standard input to rank 0. The others get a copy, in a file in memory. */
#include "tools/cli/ranks.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/frames/frames.h"
#include "lib/file.h"
#include "lib/memory.h"

#define NAME "standard input"

struct piece {
	int64_t bytes;
	char data[64 * GNN_KIB];
};

static int refuse_stream(struct gnn_error *err)
{
	return gnn_fail_misuse(err, "a batch stream cannot be shared among ranks, since each "
				    "samples for itself; give the dataset or its manifest");
}

static int read_piece(struct piece *piece, bool first, struct gnn_error *err)
{
	piece->bytes = gnn_read(STDIN_FILENO, piece->data, sizeof(piece->data), NAME, err);
	if (piece->bytes < 0)
		return -1;
	if (first && gnn_frames_have_magic(GNN_STREAM_FRAMES, piece->data, (size_t)piece->bytes))
		return refuse_stream(err);
	return 0;
}

static int copy_pieces(int copy, struct piece *piece, struct gnn_error *err)
{
	bool first = true;

	do {
		if ((gnn_rank() == 0 && read_piece(piece, first, err) < 0) ||
		    gnn_ranks_broadcast(piece, sizeof(*piece), err) < 0 ||
		    gnn_memory_charge((uint64_t)piece->bytes, err) < 0 ||
		    gnn_write(copy, piece->data, (size_t)piece->bytes, "a copy of " NAME, err) < 0)
			return -1;
		first = false;
	} while (piece->bytes == sizeof(piece->data));
	if (lseek(copy, 0, SEEK_SET) < 0 || dup2(copy, STDIN_FILENO) < 0)
		return gnn_fail_errno(err, "cannot copy " NAME);
	return 0;
}

static int share_stdin(struct gnn_error *err)
{
	int copy = memfd_create(NAME, MFD_CLOEXEC);
	struct piece *piece;
	int status;

	if (copy < 0)
		return gnn_fail_errno(err, "cannot copy " NAME);
	piece = gnn_alloc(1, sizeof(*piece), err);
	status = piece ? copy_pieces(copy, piece, err) : -1;
	gnn_free(piece);
	close(copy);
	return status;
}

static int check_file(const char *path, struct gnn_error *err)
{
	struct stat file;
	int is_stream;

	if (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode))
		return gnn_fail_misuse(err,
				       "%s is not a file, so only one rank could read it; give it "
				       "on standard input, as -, or save it first",
				       path);
	is_stream = gnn_frames_detect(GNN_STREAM_FRAMES, path, err);
	return is_stream > 0 ? refuse_stream(err) : is_stream;
}

int cli_share_input(const char *path, struct gnn_error *err)
{
	bool standard = !path || cli_is_standard(path);
	bool standard_for_first = standard;

	if (gnn_rank_count() == 1)
		return 0;
	if (gnn_ranks_broadcast(&standard_for_first, sizeof(standard_for_first), err) < 0)
		return -1;
	if (standard != standard_for_first)
		return gnn_fail_misuse(err, "either all ranks read " NAME " or none does; give "
					    "them the same operands");
	return standard ? share_stdin(err) : check_file(path, err);
}
