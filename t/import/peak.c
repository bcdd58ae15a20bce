/* Usage: peak MIB COMMAND...  Runs the command, and fails if it does or if its RSS passes MIB. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#endif

int main(int argc, char **argv)
{
	struct rusage usage;
	pid_t child;
	int status;

	/* With no command, it says whether the figure would mean anything. */
#ifdef SANITIZED
	if (argc < 3)
		return 1;
#else
	if (argc < 3)
		return 0;
#endif
	child = fork();
	if (child == 0) {
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0)
		return 1;
	fprintf(stderr, "peak: %ld KiB\n", usage.ru_maxrss);
	return usage.ru_maxrss > strtol(argv[1], NULL, 10) * 1024;
}
