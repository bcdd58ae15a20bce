# Builds and runs the fuzz targets, under fuzz/ in the build tree. `make fuzz` calls it.
#
# A target is t/fuzz/NAME.c. Its seeds are the files that t/fuzz/NAME.sh leaves in the current
# directory, with the commands on PATH. What it learns stays in fuzz/NAME/corpus, and an input
# that fails is saved beside that.

FUZZ_CC = clang
FUZZ_SECONDS = 600
FUZZ_TARGET = $(basename $(notdir $(wildcard $(source_dir)/t/fuzz/*.c)))

flags = $(compile_flags) -O1 -g -MMD -fsanitize=address,undefined -fno-sanitize-recover=all \
	-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
objects = $(patsubst %.c,fuzz/objects/%.o,$(filter %.c,$(sources)))

all: $(FUZZ_TARGET:%=run-%)

run-%: fuzz/%/target
	rm -rf fuzz/$*/seeds && mkdir -p fuzz/$*/seeds fuzz/$*/corpus
	cd fuzz/$*/seeds && PATH="$(CURDIR):$$PATH" sh -e $(source_dir)/t/fuzz/$*.sh
	cd fuzz/$* && ./target -max_total_time=$(FUZZ_SECONDS) -timeout=60 -verbosity=0 \
		-print_funcs=0 -print_final_stats=1 corpus seeds

fuzz/%/target: fuzz/objects/t/fuzz/%.o fuzz/library.a
	mkdir -p $(@D)
	$(FUZZ_CC) $(flags) -fsanitize=fuzzer -o $@ $^ $(libraries)

fuzz/library.a: $(objects)
	rm -f $@ && $(AR) qcs $@ $^

fuzz/objects/%.o: $(source_dir)/%.c
	mkdir -p $(@D)
	$(FUZZ_CC) $(flags) -fsanitize=fuzzer-no-link -c -o $@ $<

.SECONDARY:
.SILENT:
-include $(objects:.o=.d) $(wildcard fuzz/objects/t/fuzz/*.d)
