libgnn_a_SOURCES += lib/generate.c lib/generate.h

bin_PROGRAMS += gnn-gen
gnn_gen_SOURCES = tools/gnn-gen.c tools/gen/output.c tools/gen/output.h
dist_man_MANS += man/gnn-gen.1

unit_tests += t/t9000-generate
t_t9000_generate_SOURCES = t/t9000-generate.c
script_tests += t/t9001-gen.sh
