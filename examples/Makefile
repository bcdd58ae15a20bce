# The pipeline as make rules. Each preparation step prints a manifest; saved to a file, that is a
# target like any other, so a second make does nothing and a new input redoes only what follows it.
#
# Copy this file to an empty directory. As it stands, it trains on a generated graph. For your own:
#
#   make EDGES=cora.cites NODES=cora.content IMPORT_FLAGS=--undirected

EDGES = generated.npz
NODES =
IMPORT_FLAGS =
SPLIT_FLAGS = --seed 1
SAMPLE_FLAGS = --fanout 10,10 --epochs 10
TRAIN_FLAGS = --model sage

# Without this, a failed command would leave an empty manifest that looks up to date.
.DELETE_ON_ERROR:

all: predictions.tsv

generated.npz:
	gnn-gen -o $@ --nodes 10000 --edges 100000 --features 32 --classes 8

data.manifest: $(EDGES) $(NODES)
	gnn-import -o data $(IMPORT_FLAGS) $(if $(NODES),--nodes $(NODES)) $(EDGES) >$@

split.manifest: data.manifest
	gnn-split $(SPLIT_FLAGS) $< >$@

# If gnn-sample dies, its stream lacks an end record, so gnn-train fails too and writes no model.
model: split.manifest
	gnn-sample $(SAMPLE_FLAGS) $< | gnn-train $(TRAIN_FLAGS) -o $@

predictions.tsv: model split.manifest
	gnn-predict --nodes test model split.manifest >$@

clean:
	rm -rf generated.npz data data.manifest split.manifest model model.ckpt predictions.tsv

.PHONY: all clean
