unit_tests += \
	t/t0000-core t/t0001-threads t/t0002-outputs t/t0010-draws t/t0011-hops t/t0020-belady \
	t/t0021-ahead t/t5000-frames t/t5001-metrics t/t5002-gradients

t_t0000_core_SOURCES = t/t0000-core.c t/units/check.h
t_t0001_threads_SOURCES = t/t0001-threads.c
t_t0002_outputs_SOURCES = t/t0002-outputs.c t/store/fixture.c
t_t0010_draws_SOURCES = t/t0010-draws.c
t_t0011_hops_SOURCES = t/t0011-hops.c t/units/graph.c t/units/graph.h
t_t0020_belady_SOURCES = t/t0020-belady.c
t_t0021_ahead_SOURCES = t/t0021-ahead.c t/units/graph.c t/store/fixture.c
t_t5000_frames_SOURCES = t/t5000-frames.c t/units/graph.c t/store/fixture.c
t_t5001_metrics_SOURCES = t/t5001-metrics.c
t_t5002_gradients_SOURCES = t/t5002-gradients.c t/units/graph.c t/units/problem.c t/units/problem.h

EXTRA_DIST += t/fuzz/frames.h t/fuzz/model.c t/fuzz/model.sh t/fuzz/stream.c t/fuzz/stream.sh
