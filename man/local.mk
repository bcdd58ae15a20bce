dist_man_MANS += man/gnn-predict.1 man/gnn-sample.1 man/gnn-train.1 \
	man/gnnmill-model.5 man/gnnmill-stream.5 man/gnnmill.7
EXTRA_DIST += docs/architecture.md docs/performance.md docs/speed.svg
