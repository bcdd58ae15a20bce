#!/bin/sh
# Quantised training, its models, and inference on bytes.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
. "$test_dir/emulator/lib.sh"
# shellcheck source=commands/lib.sh
. "$test_dir/commands/lib.sh"
# shellcheck source=ranks/lib.sh
. "$test_dir/ranks/lib.sh"

# partition NAME DATASET: into chunks by degree, which needs no METIS.
partition() {
	gnn-partition -q -o "$1" --method degree --degree-bounds 3,8 "$2" >/dev/null
}

generate dense --nodes 150 --edges 700 --features 6 --classes 3 --train-nodes 60 &&
	generate sparse --nodes 150 --edges 700 --features 80 --density 0.04 --classes 3 \
		--train-nodes 60 &&
	generate large --nodes 12000 --edges 60000 --features 384 --classes 3 --train-nodes 100 &&
	generate wide --nodes 600 --edges 50000 --features 300 --classes 3 &&
	import_reference weighted --label-column class --feature-columns 8-12 &&
	partition parts dense && partition sparse-parts sparse && partition large-parts large &&
	gnn-partition -q -o wide-parts --method degree --degree-bounds 80 wide >/dev/null || exit 1

sampled='--fanout 3,3 --batch-size 20 --epochs 3'
batches="$sampled --lr 0.02"
whole='--full --layers 2 --epochs 4 --lr 0.02'
eight='--act-bits 8 --weight-bits 8 --agg-bits 8'
mixed='--weight-bits 8 --mixed-bits 3,6 --degree-quant'

show() {
	"$build_dir/t/arrays/arraytool" show "$@" | tr ' ' '\n' | grep '^-\{0,1\}[0-9]'
}

check 'widths of 32 are a plain run' '
	train a $batches dense &&
	train b $batches --act-bits 32 --weight-bits 32 --agg-bits 32 --chunk-quant dense && cmp a b &&
	! grep bits b.err && test -z "$(result b mean_bits)"
'
check '16 bits follow a plain run closely, and 2 do not' '
	for options in "$batches dense" "$whole --model gcn dense" "$whole --model gin sparse" \
		"$whole --aggregate max dense" "$whole --norm batch --skip dense" "$batches sparse"; do
		set -- --optimizer sgd $options && train a "$@" && column a loss >want &&
		train b "$@" --act-bits 16 --weight-bits 16 --agg-bits 16 && column b loss >got &&
		agree 1e-3 got want && train b "$@" --act-bits 2 --weight-bits 2 --agg-bits 2 &&
		column b loss >got && ! agree 1e-3 got want || exit
	done
'
check 'gathering the features once changes nothing, in any run' '
	set -- $whole --act-bits 4 --agg-bits 5 --chunk-quant --clip 0.02 --repeat 2 parts &&
	train a "$@" && train b "$@" --input-dropout 1e-12 && cmp a b
'
check 'the bytes are the same on any threads, piped, and resumed' '
	train a $batches $mixed --threads 1 parts && gnn-sample $sampled parts >saved &&
	train b --lr 0.02 $mixed --threads 5 saved && same_run a b &&
	stop_stalled r saved $(($(bytes saved) * 2 / 3)) --lr 0.02 $mixed &&
	fails 1 "differs in its mixed-bits" gnn-train -q --device cpu --hidden 8 --lr 0.02 $mixed \
		--mixed-bits 2,6 --resume -o r saved &&
	fails 1 "differs in its model" gnn-train -q --device cpu --hidden 8 --lr 0.02 --resume -o r saved &&
	train r --lr 0.02 $mixed --resume saved && cmp a r
'
check 'a stream with features trains as its dataset does, but has no chunks' '
	train a $batches $eight --eval-fanout 3,3 sparse && grep "multiplies before" a.err &&
	gnn-sample $sampled --features sparse >saved && train b --lr 0.02 $eight saved && same_run a b &&
	refused 2 "drop gnn-sample.s --features" $eight --chunk-quant saved
'
check 'validation scores as gnn-predict does' '
	for options in "$batches $mixed parts" "$whole $mixed --model gin sparse-parts"; do
		train m $options && predict --score --nodes test m ${options##* } | score accuracy >got &&
		result m test >want && agree 1e-6 got want || exit
	done
'
check 'training and both kinds of inference have the same bytes with the features on disk' '
	set -- --fanout 3,3 --eval-fanout 3,3 --batch-size 20 --epochs 1 $mixed large-parts &&
	train a "$@" && train b "$@" --memory 36M && grep "features.*on disk" b.err && same_run a b &&
	set -- --probabilities --nodes train a large-parts &&
	predict "$@" >want && predict "$@" --memory 72M --threads 1 | cmp - want &&
	set -- --precision int8 "$@" && predict "$@" >want &&
	predict "$@" --memory 40M --threads 1 | cmp - want
'

# bytes_follow_floats OPTION... DATASET
bytes_follow_floats() {
	for graph; do :; done
	# shellcheck disable=SC2086 # a list of words
	train m $whole "$@" && logits m "$graph" && mv m.logits want &&
		logits m --precision int8 "$graph" && agree 0.02 m.logits want
}

while read -r options; do
	check "int8 follows float32 with $options" 'bytes_follow_floats $options'
done <<END
$eight dense
$eight --model gcn --layers 3 dense
$eight --model gin --norm layer dense
$eight --aggregate max --skip --norm batch dense
$eight --aggregate sum --layers 1 dense
$eight --model gcn --weighted weighted
$eight --chunk-quant --skip sparse-parts
$eight --model gcn sparse
$eight --model gin --chunk-quant sparse-parts
$eight --quant-order aggregate sparse
$eight --quant-order project dense
$eight --chunk-quant --model gcn wide-parts
--weight-bits 3 dense
--weight-bits 4 --mixed-bits 5,8 parts
END

check 'int8 gives some nodes the rows and embeddings that it gives among all' '
	train m $batches $eight dense && set -- --precision int8 --probabilities m dense &&
	predict "$@" >all && predict "$@" --nodes test --embeddings bytes.npy >some &&
	test "$(wc -l <some)" -gt 5 && ! grep -vxFf all some &&
	predict --nodes test --embeddings floats.npy m dense >/dev/null &&
	floats bytes.npy >got && floats floats.npy >want && agree 0.02 got want
'
check 'gnn-predict says how long it took' '
	gnn-predict --precision int8 m dense 2>&1 >/dev/null | grep "inference took [0-9.]* s"
'
check 'int8 refuses skip connections that it would feed coarse rows' '
	for widths in "--act-bits 4 dense" "--agg-bits 2 dense" "--mixed-bits 5,8 parts"; do
		train a $whole --skip $widths &&
			fails 1 "skip connections" gnn-predict --precision int8 a dense || exit
	done
'
check 'int8 refuses a plain or an untrained model, a GPU, and too small a budget' '
	set -- gnn-predict -q --precision int8 && train a $batches dense &&
	fails 1 "train with --act-bits 8" "$@" a dense && train a $batches $eight --epochs 0 dense &&
	fails 1 "no ranges" "$@" a dense && fails 2 "runs on the CPU" "$@" --device cuda a dense &&
	train a --fanout 2,2 --epochs 1 --max-batches 1 --batch-size 5 --hidden 2048 --no-test \
		--eval-every 0 $eight large &&
	fails 1 "cannot spill.*--memory" "$@" --threads 1 --memory 48M a large
'

check 'a model without chunks labels the same ids alike before and after partitioning' '
	train m $batches $eight parts && predict m parts | cut -f 1,2 | sort >want &&
	predict m dense | cut -f 1,2 | sort | cmp - want
'
check 'so does one with chunks, in one group or several' '
	gnn-partition -q -o halves --method degree --degree-bounds 4 --parts 6 --groups 2 dense >/dev/null &&
	for graph in parts halves; do
		train m $batches $mixed $graph || exit
		for precision in f32 int8; do
			set -- gnn-predict --device cpu --precision $precision m &&
			"$@" $graph | sort >after && "$@" dense 2>err | sort >before && ! grep in-degree err &&
			cut -f 1,2 after >want && cut -f 1,2 before | cmp - want &&
			grep -v label after | cut -f 3 >want && grep -v label before | cut -f 3 >got &&
			agree 1e-5 got want || exit
		done
	done
'
check 'in another graph of the same ids, nodes take chunks by degree, and a note says so' '
	generate other --nodes 150 --edges 600 --features 6 --classes 3 &&
	gnn-predict --device cpu m other 2>err >rows && grep in-degree err && test "$(wc -l <rows)" = 151
'
check 'the summary and gnn-info give the widths' '
	train m $batches $mixed --repeat 2 parts && gnn-info --json m >about &&
	grep "\"model\":\"sage\".*\"weight_bits\":8.*\"chunk_bits\":\[3,[345],6\]" about &&
	mean=$(sed "s/.*chunk_ends\":\[\([0-9,]*\)\],\"chunk_bits\":\[\([0-9,]*\).*/\1,\2/" about |
		awk -F , "{ print (\$1 * \$4 + (\$2 - \$1) * \$5 + (\$3 - \$2) * \$6) / 150 }") &&
	holds "($(result m mean_bits) - $mean) ^ 2 < 1e-8" &&
	grep "sage, act and agg 3 to 6 bits, weights 8, mean width .*: test accuracy .* +/- .* over 2 runs" m.err &&
	gnn-train -q --device cpu $batches $eight dense >table &&
	test "$(awk -F "\t" "{ print NF }" table | sort -u)" = 17 && tail -n 1 table | grep "sage.8.8.8.8$"
'
check 'exported integers and scales give the exported weights, which --init reads' '
	train m $batches $eight dense && gnn-export -q -o m.npz m && name=convs.0.lin_r.weight &&
	show m.npz ${name}_int >codes && test "$(sort -n codes | sed -n "1p;\$p" | xargs)" = "0 255" &&
	for part in scale min; do show m.npz ${name}_$part | sed "p;p;p;p;p" >$part; done &&
	paste codes scale min | awk "{ print \$1 * \$2 + \$3 }" >got && show m.npz $name >want &&
	agree 1e-4 got want && train n $batches $eight --epochs 0 --init m.npz dense &&
	logits m dense && logits n dense && agree 1e-3 n.logits m.logits &&
	train n $batches --init m.npz dense && gnn-export -q -o n.npz n &&
	train m $batches $mixed --init n.npz parts
'
check 'ranges that are damaged are not taken for absent ones' '
	magic=$(grep -abo -e convs.0.ranges.npy -e NUMPY m.npz | sed -n "/ranges/ { n; s/:.*//p; q; }") &&
	damage m.npz "$magic" && refused 1 convs.0.ranges $batches $eight --init m.npz dense
'
check 'mistakes are refused' '
	refused 2 "1 to 16" --act-bits 17 dense && refused 2 "1 to 16" --weight-bits 0 dense &&
	refused 2 MIN,MAX --mixed-bits 4,2 parts && refused 2 MIN,MAX --mixed-bits 4 parts &&
	refused 2 MIN,MAX $eight --protect 0.5 dense && refused 2 0.25 $eight --clip 0.5 dense &&
	refused 2 "one or the other" --mixed-bits 2,4 --act-bits 4 parts &&
	refused 2 "needs --act-bits" --weight-bits 8 --chunk-quant parts &&
	refused 2 "sage, gcn and gin" $eight --model gat dense &&
	refused 2 maximum $eight --aggregate max --quant-order project dense &&
	refused 2 int8 --precision int8 dense && refused 1 gnn-partition --mixed-bits 2,4 dense
'
check 'a stored quantised model predicts as it did' '
	set -- "$test_dir/data/quantised-v1" "$test_dir/data/dataset-v1" &&
	gnn-info --json "$1" | grep "\"model\":\"sage\".*\"chunk_bits\":\[4,8\]" &&
	grep -qa quantised-sage "$1" && cut -f 3 "$1-predictions.tsv" | sed 1d >want &&
	predict "$@" | cut -f 3 | sed 1d >got && agree 1e-3 got want
'

# Rounding can magnify a last bit into a step, so the devices agree less than in plain training.
while read -r options; do
	check_cuda "CUDA follows the CPU with $options" '
		set -- --optimizer sgd --epochs 2 $options && train cpu "$@" && train gpu "$@" --device cuda &&
		column cpu loss >want && column gpu loss >got && agree 2e-3 got want &&
		logits cpu ${options##* } && logits gpu --device cuda ${options##* } &&
		agree 0.03 gpu.logits cpu.logits
	'
done <<END
--fanout 3,3 --batch-size 30 $mixed parts
--fanout 3,3 --batch-size 30 --eval-fanout 2,2 --model gin $eight --chunk-quant sparse-parts
--full --layers 2 --epochs 4 --model gcn $eight --chunk-quant parts
--full --layers 2 --epochs 4 $eight --protect 0.3,0.6 --aggregate max dense
END

check_cuda 'replayed steps and batches sampled on the GPU keep their bytes' '
	set -- --device cuda $mixed --protect 0.2,0.6 parts &&
	train a $whole --no-replay "$@" && train b $whole "$@" && grep "steps replay" b.err &&
	same_run a b && set -- --fanout 2,2 --batch-size 30 --epochs 1 "$@" &&
	train a --sample-on cpu "$@" && train b "$@" && same_run a b
'

check_ranks 'ranks share their ranges, and follow one process' '
	set -- $batches --optimizer sgd --dropout 0 --weight-bits 8 --mixed-bits 3,6 parts &&
	train a "$@" && train_on 3 b "$@" && follows a b &&
	set -- --precision int8 --probabilities a parts && predict "$@" >want &&
	ranks 2 gnn-predict -q --threads 1 "$@" | cmp - want
'
check_ranks 'ranks refuse to clip' '
	! train_on 2 b $batches $mixed parts && grep "give --clip 0" b.err
'

check_data "GCoD's flow learns Cora in mixed widths" '
	gnn-import -q -o cora "$data/planetoid/cora.npz" >/dev/null &&
	gnn-partition -q -o cora-parts --method gcod --degree-bounds 4 --parts 12 --groups 2 cora |
	train m --model sage --fanout 25,10 --hidden 32 --batch-size 64 --lr 0.01 --weight-decay 5e-4 \
		--weight-bits 8 --chunk-quant --mixed-bits 2,4 --repeat 5 &&
	holds "$(result m test) > 0.7" && holds "$(result m mean_bits) > 2 && $(result m mean_bits) < 4"
'

done_testing
