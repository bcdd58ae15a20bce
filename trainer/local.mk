libformats_a_SOURCES += \
	formats/frames/frames.h formats/frames/layout.h formats/frames/read.c \
	formats/frames/stream.c formats/frames/stream.h formats/frames/write.c

libtrainer_a_SOURCES += \
	trainer/data/batch.c trainer/data/batch.h trainer/data/block.c trainer/data/block.h \
	trainer/data/corpus.c trainer/data/corpus.h trainer/data/features.c \
	trainer/data/features.h trainer/data/feed.c trainer/data/feed.h trainer/data/fit.c \
	trainer/data/graph.c trainer/data/graph.h trainer/data/payload.c trainer/data/payload.h \
	trainer/data/placement.c trainer/data/rows.c trainer/data/rows.h \
	trainer/data/statistics.c trainer/data/table.c trainer/data/table.h \
	trainer/data/transfer.c trainer/data/transform.c trainer/data/transform.h \
	trainer/cusparse.c trainer/cusparse.h \
	trainer/engine.c trainer/engine.h trainer/infer/infer.c trainer/infer/infer.h \
	trainer/infer/order.c trainer/infer/order.h trainer/infer/plan.c trainer/infer/plan.h \
	trainer/infer/predict.c trainer/infer/predict.h trainer/infer/sweep.c \
	trainer/infer/sweep.h trainer/layer.c trainer/layer.h trainer/layers/convolve.c \
	trainer/layers/convolve.h \
	trainer/layers/gcn.c trainer/layers/gin.c trainer/layers/linear.c trainer/layers/sage.c \
	trainer/metric.c trainer/metric.h trainer/model.c trainer/model.h trainer/models.c \
	trainer/models.h \
	trainer/network/network.c trainer/network/network.h trainer/network/propagate.c \
	trainer/network/propagate.h trainer/network/state_dict.c trainer/network/weights.c \
	trainer/network/weights.h trainer/network/workspace.c trainer/network/workspace.h \
	trainer/score.c trainer/score.h trainer/send.c trainer/send.h trainer/settings.h \
	trainer/train/checkpoint.c trainer/train/epochs.c trainer/train/epochs.h \
	trainer/train/evaluate.c trainer/train/plan.c \
	trainer/train/prune.c trainer/train/prune.h trainer/train/setup.c \
	trainer/train/train.c trainer/train/train.h trainer/train/trainer.h

bin_PROGRAMS += gnn-sample gnn-train gnn-predict
shared_option_sources = tools/train/shared.c tools/train/shared.h
gnn_sample_SOURCES = tools/gnn-sample.c $(shared_option_sources)
gnn_train_SOURCES = tools/gnn-train.c $(shared_option_sources) \
	tools/train/log.c tools/train/log.h tools/train/options.c tools/train/options.h \
	tools/train/origin.c tools/train/origin.h tools/train/profile.c \
	tools/train/ignored.c tools/train/ignored.h tools/train/output.c tools/train/output.h
gnn_predict_SOURCES = tools/gnn-predict.c $(shared_option_sources) \
	tools/predict/nodes.c tools/predict/nodes.h tools/predict/print.c tools/predict/print.h \
	tools/predict/request.c tools/predict/request.h tools/train/output.c tools/train/output.h
