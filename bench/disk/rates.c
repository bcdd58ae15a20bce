/* Measures the disk's sequential direct I/O, on a file that it then removes. */
#include <stdio.h>
#include <unistd.h>

#include "bench/disk/direct.h"
#include "lib/memory.h"
#include "tools/cli.h"

static uint64_t size = 12 * GNN_GIB;

static const struct cli_option options[] = {
	{ "size", "SIZE", cli_size, &size, "(12G)" },
	{ 0 },
};

static const struct cli_command command = {
	.name = "rates",
	.usage = "[--size SIZE] NEW-FILE",
	.summary = "Print the bytes a second that a disk writes and reads in sequence.",
	.example = "rates /scratch/probe",
	.groups = (const struct cli_group[]){ { "Work", options }, { 0 } },
	.min_operands = 1,
	.max_operands = 1,
};

static int run(struct cli *cli, struct gnn_error *err)
{
	struct transfers transfers = { cli->operands[0], true, GNN_MIB, NULL, size / GNN_MIB, 16 };
	double writing;
	double reading;
	int status;

	if (access(transfers.path, F_OK) == 0)
		return gnn_fail(err, "%s exists; name a new file", transfers.path);
	status = time_transfers(&transfers, &writing, err);
	transfers.writing = false;
	if (status == 0)
		status = time_transfers(&transfers, &reading, err);
	unlink(transfers.path);
	if (status == 0)
		printf("{\"write\":%.0f,\"read\":%.0f}\n", (double)size / writing,
		       (double)size / reading);
	return status;
}

int main(int argc, char **argv)
{
	return cli_main(&command, argc, argv, run);
}
