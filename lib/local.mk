libgnn_a_SOURCES += \
	lib/env.c lib/env.h \
	lib/error.c lib/error.h \
	lib/file.c lib/file.h lib/output.c lib/scratch.c lib/temporary.c \
	lib/machine.c lib/machine.h \
	lib/median.c lib/median.h \
	lib/memory.c lib/memory.h \
	lib/plural.h \
	lib/pool.c lib/pool.h \
	lib/random.h \
	lib/types.c lib/types.h

libtools_a_SOURCES += \
	tools/cli.h tools/cli/parts.h \
	tools/cli/main.c tools/cli/messages.c tools/cli/options.c tools/cli/signals.c \
	tools/cli/values.c \
	tools/svg.c tools/svg.h tools/table.c tools/table.h

libgnn_a_SOURCES += \
	lib/ahead/ahead.c lib/ahead/ahead.h lib/ahead/belady.c lib/ahead/belady.h \
	lib/ahead/pack.c lib/ahead/pack.h lib/ahead/plan.c lib/ahead/rows.c lib/ahead/rows.h \
	lib/ahead/spool.c lib/ahead/spool.h lib/ahead/window.c lib/ahead/window.h lib/bitset.h \
	lib/csr.c lib/csr.h lib/pipeline.c lib/pipeline.h lib/sample/draw.c lib/sample/draw.h \
	lib/sample/edges.c lib/sample/edges.h lib/sample/hop.c lib/sample/hop.h \
	lib/sample/renumber.c lib/sample/renumber.h lib/sample/sample.c lib/sample/sample.h \
	lib/sample/schedule.c lib/sample/schedule.h

libtools_a_SOURCES += tools/model.c tools/model.h
