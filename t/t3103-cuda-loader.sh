#!/bin/sh
# Finding a GPU and the module, and saying why not, with a mock of the driver's two calls.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=emulator/lib.sh
. "$test_dir/emulator/lib.sh"

# mock_driver STATUS GPU-COUNT
mock_driver() {
	mkdir -p driver && ${CC:-cc} -shared -fPIC -o driver/libcuda.so.1 -x c - <<-END
		int cuInit(unsigned flags) { return $1; }
		int cuDeviceGetCount(int *count) { *count = $2; return 0; }
	END
}

train() {
	env -u GNN_CUDA_MODULE LD_LIBRARY_PATH="$PWD/driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" \
		moved/bin/gnn-train --full --epochs 1 --hidden 4 "$@" graph 2>err
}

check 'set up' '
	gnn-gen -o graph.npz --nodes 50 && gnn-import -o graph graph.npz &&
	mkdir -p moved/bin moved/lib/gnnmill && cp "$build_dir/gnn-train" moved/bin
'

check 'with no GPU, auto takes the CPU and says why, and cuda fails' '
	mock_driver 100 0 && train --device auto && grep "using cpu.*sees no GPU" err &&
	expect_exit 1 train --device cuda -o model && grep "sees no GPU" err && test ! -e model
'

check 'a driver that does not start is named with its error' '
	mock_driver 999 0 && expect_exit 1 train --device cuda && grep "does not start (error 999)" err
'

check 'a driver that does not load is not said to be absent' '
	mkdir -p driver && echo damaged >driver/libcuda.so.1 && expect_exit 1 train --device cuda &&
	grep "cannot load the NVIDIA driver (.*/driver/libcuda.so.1: " err
'

check 'a damaged module is named' '
	mock_driver 0 1 && echo damaged >moved/lib/gnnmill/gnnmill-cuda.so &&
	expect_exit 1 train --device cuda && grep "cannot load .*/gnnmill-cuda.so" err
'

check_cuda 'an installation that was moved finds its module' '
	mock_driver 0 1 && cp "$build_dir/t/emulator/.libs/emulator.so" moved/lib/gnnmill/gnnmill-cuda.so &&
	train --device auto && grep "using cuda:0 (emulator" err
'

done_testing
