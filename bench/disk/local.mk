# make bench-disk [DISK_FLAGS=...]; see bench/disk.py --help

EXTRA_PROGRAMS += bench/disk/rates bench/disk/on_demand
bench_disk_rates_SOURCES = bench/disk/rates.c bench/disk/direct.c bench/disk/direct.h
bench_disk_on_demand_SOURCES = bench/disk/on_demand.c bench/disk/direct.c
CLEANFILES += bench/disk/rates bench/disk/on_demand
EXTRA_DIST += bench/disk.py

bench-disk: $(bin_PROGRAMS) bench/disk/rates bench/disk/on_demand
	$(with_tools) $(top_srcdir)/bench/disk.py $(DISK_FLAGS)

.PHONY: bench-disk
