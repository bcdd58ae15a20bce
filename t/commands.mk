script_tests += \
	t/t5100-pipeline.sh t/t5200-streams.sh t/t5300-cuda.sh t/t5400-disk.sh t/t5500-resume.sh \
	t/t5600-train.sh t/t5700-predict.sh t/t5800-stored-formats.sh
EXTRA_DIST += \
	t/commands/lib.sh t/data/checkpoint-v1 t/data/model-v1 t/data/model-v1-predictions.tsv \
	t/data/stream-v1
