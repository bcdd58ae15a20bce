EXTRA_DIST += t/fuzz/build.mk t/fuzz/fuzz.h t/fuzz/import.h
EXTRA_DIST += t/fuzz/json.c t/fuzz/json.sh
EXTRA_DIST += t/fuzz/market.c t/fuzz/market.sh
EXTRA_DIST += t/fuzz/metis.c t/fuzz/metis.sh
EXTRA_DIST += t/fuzz/npy.c t/fuzz/npy.sh

# make fuzz [FUZZ_TARGET=NAME] [FUZZ_SECONDS=600] [FUZZ_CC=clang]
fuzz:
	$(MAKE) -f $(srcdir)/t/fuzz/build.mk source_dir='$(abs_top_srcdir)' \
		sources='$(libtrainer_a_SOURCES) $(libformats_a_SOURCES) $(libgnn_a_SOURCES)' \
		compile_flags='$(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) -std=c11 -pthread' \
		libraries='$(LDFLAGS) $(DEPS_LIBS) $(LIBS)'

clean-local:
	rm -rf fuzz

.PHONY: fuzz
