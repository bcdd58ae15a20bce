# Quantised training, and inference on bytes.
quantize_headers = kernels/grid.h kernels/quantize.h
libkernels_a_SOURCES += $(quantize_headers) kernels/integer.h
cpu_kernel_sources += kernels/cpu/quant/aggregate.c kernels/cpu/quant/bytes.c \
	kernels/cpu/quant/integer.h kernels/cpu/quant/multiply.c kernels/cpu/quant/quant.h \
	kernels/cpu/quant/ranges.c kernels/cpu/quant/round.c
cuda_kernels += kernels/cuda/quantize.cu
cuda_headers += $(quantize_headers)

libtrainer_a_SOURCES += \
	trainer/quant/aggregating.c trainer/quant/chunks.c trainer/quant/chunks.h \
	trainer/quant/codes.c trainer/quant/codes.h trainer/quant/layers.c trainer/quant/layers.h \
	trainer/quant/marks.c trainer/quant/marks.h trainer/quant/operands.c \
	trainer/quant/operands.h trainer/quant/projecting.c \
	trainer/quant/quantization.h trainer/quant/roster.c trainer/quant/roster.h \
	trainer/quant/step.c trainer/quant/step.h trainer/quant/stored.c trainer/quant/stored.h \
	trainer/quant/int8/features.c trainer/quant/int8/infer.c trainer/quant/int8/infer.h \
	trainer/quant/int8/pool.c trainer/quant/int8/tile.c trainer/quant/int8/tile.h \
	trainer/quant/int8/units.c trainer/quant/int8/units.h trainer/quant/int8/wanted.c \
	trainer/quant/int8/wanted.h
gnn_train_SOURCES += tools/train/quantize.c tools/train/quantize.h

libcases_a_SOURCES += t/kernels/quantize.c
unit_tests += t/t7100-quantized-layers t/t7101-integers
t_t7100_quantized_layers_SOURCES = t/t7100-quantized-layers.c t/units/graph.c t/units/problem.c
t_t7101_integers_SOURCES = t/t7101-integers.c
script_tests += t/t7102-quantized.sh
EXTRA_DIST += t/data/quantised-v1 t/data/quantised-v1-predictions.tsv
dist_man_MANS += man/gnnmill-quantisation.7

#   make bench-quant [QUANT_FLAGS='sage int8 --rounds 5']   a quantised step, and inference on bytes
#   make check-quant-accuracy [QUANT_FLAGS='--runs 3']      needs GNN_TEST_DATA
bench-quant: $(bin_PROGRAMS)
	$(with_tools) $(top_srcdir)/bench/quant_speed.py $(QUANT_FLAGS)

check-quant-accuracy: $(bin_PROGRAMS)
	$(with_tools) $(top_srcdir)/bench/quant_accuracy.py $(QUANT_FLAGS)

.PHONY: bench-quant check-quant-accuracy
EXTRA_DIST += bench/quant_accuracy.py bench/quant_speed.py
