emulator_sources = \
	t/emulator/arena.cc t/emulator/blocks.cc t/emulator/copies.cc t/emulator/cublas.cc \
	t/emulator/cusparse.cc t/emulator/device.cc t/emulator/fibers.cc t/emulator/nccl.cc \
	t/emulator/races.cc t/emulator/streams.cc t/emulator/tensor.cc
emulator_headers = t/emulator/dialect.cuh t/emulator/emulator.h t/emulator/kernel.h
emulator_objects = $(emulator_sources:.cc=.plain.lo)
watched_objects = $(cuda_kernels:.cu=.watched.lo)
planted_object = t/t3101-emulator.watched.lo
EXTRA_DIST += $(emulator_sources) $(emulator_headers) t/emulator/lib.sh t/emulator/module.h \
	t/t3101-emulator.cu

unit_tests += t/t3100-cuda
t_t3100_cuda_SOURCES = t/t3100-cuda.c
t_t3100_cuda_LDADD = libcases.a $(LDADD)
script_tests += t/t3103-cuda-loader.sh

if HAVE_CUDA
# A CUDA call that is not emulated shows as an undefined symbol when this is loaded.
check_LTLIBRARIES += t/emulator/emulator.la
t_emulator_emulator_la_SOURCES =
nodist_EXTRA_t_emulator_emulator_la_SOURCES = link-as-c++.cc
t_emulator_emulator_la_LIBADD = $(watched_objects) $(emulator_objects) libcudahost.la
t_emulator_emulator_la_LDFLAGS = $(cuda_module_flags) -rpath /nowhere

unit_tests += t/t3101-emulator
t_t3101_emulator_SOURCES =
t_t3101_emulator_LDADD = $(planted_object) $(emulator_objects)
t_t3101_emulator_LINK = $(CXXLINK) -pthread -fno-sanitize=all
endif

# The emulator is its own sanitizer, and the build's would collide with it. See races.cc.
# It fuses no products, since gnn_times relies on that in host code.
emulator_compile = $(AM_V_CXX)$(MKDIR_P) $(@D) && \
	$(LIBTOOL) $(AM_V_lt) --tag=CXX --mode=compile $(CXX) -std=c++17 -I$(srcdir) \
	$(CUDA_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CXXFLAGS) \
	-fno-sanitize=all -fno-strict-aliasing -ffp-contract=off -fno-lto -fvisibility=hidden

SUFFIXES += .plain.lo .watched.lo
all_emulator_objects = $(emulator_objects) $(watched_objects) $(planted_object)
CLEANFILES += $(all_emulator_objects) $(all_emulator_objects:.lo=.o)
$(emulator_objects): $(emulator_headers)
$(watched_objects) $(planted_object): $(emulator_headers) $(cuda_headers)

.cc.plain.lo:
	$(emulator_compile) -O3 -c -o $@ $<

.cu.watched.lo:
	$(emulator_compile) -DCUDA_LIBDIR='"$(CUDA_LIBDIR)"' \
		-fsanitize=thread,alignment,bounds -fsanitize-undefined-trap-on-error \
		-include $(srcdir)/t/emulator/dialect.cuh -c -o $@ -x c++ $<
