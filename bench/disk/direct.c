#include "bench/disk/direct.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/memory.h"
#include "lib/random.h"

#define MAX_DEPTH 1024

struct queue {
	const struct transfers *transfers;
	aio_context_t context;
	uint64_t submitted;
	struct iocb requests[MAX_DEPTH];
	struct iocb *idle[MAX_DEPTH];
	long idle_count;
};

static int submit(struct queue *queue, struct gnn_error *err)
{
	const struct transfers *transfers = queue->transfers;
	long count = 0;

	for (; count < queue->idle_count && queue->submitted < transfers->count; count++) {
		uint64_t place = queue->submitted++;
		uint64_t block = transfers->blocks ? transfers->blocks[place] : place;

		queue->idle[count]->aio_offset = (int64_t)(block * transfers->block_bytes);
	}
	queue->idle_count = 0;
	if (count && syscall(SYS_io_submit, queue->context, count, queue->idle) != count)
		return gnn_fail_errno(err, "cannot queue transfers of %s", transfers->path);
	return 0;
}

static int reap(struct queue *queue, struct gnn_error *err)
{
	struct io_event events[MAX_DEPTH];

	queue->idle_count = syscall(SYS_io_getevents, queue->context, 1, MAX_DEPTH, events, NULL);
	if (queue->idle_count < 0)
		return gnn_fail_errno(err, "cannot wait for %s", queue->transfers->path);
	for (long i = 0; i < queue->idle_count; i++) {
		queue->idle[i] = &queue->requests[events[i].data];
		errno = events[i].res < 0 ? (int)-events[i].res : EIO;
		if (events[i].res != (int64_t)queue->transfers->block_bytes)
			return gnn_fail_errno(err, "a transfer of %s failed",
					      queue->transfers->path);
	}
	return 0;
}

static int run(struct queue *queue, int fd, const char *buffers, struct gnn_error *err)
{
	const struct transfers *transfers = queue->transfers;

	for (unsigned i = 0; i < transfers->depth; i++) {
		queue->requests[i] = (struct iocb){
			.aio_data = i,
			.aio_lio_opcode = transfers->writing ? IOCB_CMD_PWRITE : IOCB_CMD_PREAD,
			.aio_fildes = (uint32_t)fd,
			.aio_buf = (uintptr_t)(buffers + i * transfers->block_bytes),
			.aio_nbytes = transfers->block_bytes,
		};
		queue->idle[queue->idle_count++] = &queue->requests[i];
	}
	for (uint64_t done = 0; done < transfers->count; done += (uint64_t)queue->idle_count)
		if (submit(queue, err) < 0 || reap(queue, err) < 0)
			return -1;
	if (transfers->writing && fdatasync(fd) < 0)
		return gnn_fail_errno(err, "cannot write %s", transfers->path);
	return 0;
}

/* A write that extends a file is not asynchronous, so the space is allocated first. */
static int open_direct(const struct transfers *transfers, struct gnn_error *err)
{
	int flags = transfers->writing ? O_WRONLY | O_CREAT : O_RDONLY;
	int fd = open(transfers->path, flags | O_DIRECT | O_CLOEXEC, 0666);

	if (fd < 0)
		return gnn_fail_errno(err, "cannot open %s for direct I/O", transfers->path);
	if (transfers->writing)
		fallocate(fd, 0, 0, (off_t)(transfers->count * transfers->block_bytes));
	return fd;
}

int time_transfers(const struct transfers *transfers, double *seconds, struct gnn_error *err)
{
	uint64_t words = (transfers->depth * transfers->block_bytes + GNN_DIRECT_BYTES) / 8;
	uint64_t *memory = gnn_alloc(words, sizeof(*memory), err);
	struct queue queue = { transfers };
	int fd = memory ? open_direct(transfers, err) : -1;
	int status = -1;

	if (fd >= 0 && syscall(SYS_io_setup, transfers->depth, &queue.context) < 0) {
		gnn_error_set_errno(err, "cannot start asynchronous I/O");
	} else if (fd >= 0) {
		for (uint64_t i = 0; i < words; i++)
			memory[i] = gnn_random(0, i);
		*seconds = -gnn_now();
		status = run(&queue, fd, (char *)memory + -(uintptr_t)memory % GNN_DIRECT_BYTES,
			     err);
		*seconds += gnn_now();
		syscall(SYS_io_destroy, queue.context);
	}
	if (fd >= 0)
		close(fd);
	gnn_free(memory);
	return status;
}
