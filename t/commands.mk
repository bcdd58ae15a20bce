script_tests += \
	t/t5100-pipeline.sh t/t5200-streams.sh t/t5300-cuda.sh t/t5500-resume.sh
EXTRA_DIST += t/commands/lib.sh
