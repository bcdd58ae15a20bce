libgnn_a_SOURCES += \
	lib/env.c lib/env.h \
	lib/error.c lib/error.h \
	lib/file.c lib/file.h lib/output.c lib/scratch.c \
	lib/machine.c lib/machine.h \
	lib/memory.c lib/memory.h \
	lib/pool.c lib/pool.h \
	lib/random.h \
	lib/types.c lib/types.h

libtools_a_SOURCES += \
	tools/cli.h tools/cli/parts.h \
	tools/cli/main.c tools/cli/messages.c tools/cli/options.c tools/cli/signals.c \
	tools/cli/values.c \
	tools/table.c tools/table.h
