/* One thread waits for the signals that end a command, so cleaning up may take locks. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "lib/file.h"
#include "tools/cli/parts.h"

static sigset_t caught;
static atomic_bool deferring;
static atomic_int deferred;

void cli_die_by(int signal_number)
{
	sigset_t only;

	cli_clear_progress();
	gnn_temporary_remove_all();
	sigemptyset(&only);
	sigaddset(&only, signal_number);
	signal(signal_number, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	raise(signal_number);
	_exit(128 + signal_number);
}

/* timeout(1) and some shells send one signal twice, which must not count as a second request. */
static void *wait_for_signals(void *unused)
{
	double first_came = 0;
	int signal_number;

	while (sigwait(&caught, &signal_number) == 0) {
		if (!deferring || (deferred && gnn_now() - first_came > 0.25))
			cli_die_by(signal_number);
		if (!deferred) {
			first_came = gnn_now();
			deferred = signal_number;
		}
	}
	return unused;
}

int cli_catch_signals(struct gnn_error *err)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
	pthread_t thread;

	/* Writes then fail with an error, and are cleaned up like any other failure. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	sigemptyset(&caught);
	for (size_t i = 0; i < GNN_COUNT(endings); i++) {
		struct sigaction inherited;

		if (sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
			sigaddset(&caught, endings[i]);
	}
	pthread_sigmask(SIG_BLOCK, &caught, NULL);
	errno = pthread_create(&thread, NULL, wait_for_signals, NULL);
	if (errno)
		return gnn_fail_errno(err, "cannot start a thread");
	pthread_detach(thread);
	return 0;
}

void cli_defer_signals(bool defer)
{
	deferring = defer;
}

bool cli_interrupted(void)
{
	return deferred != 0;
}

void cli_raise_deferred_signal(void)
{
	if (deferred)
		cli_die_by(deferred);
}
