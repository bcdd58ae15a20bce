# shellcheck shell=sh
cp "$(dirname "$0")/../data/dataset-v1/manifest" stored
cat >printed <<'END'
gnnmill-manifest 1
path /data/a b\\c\nd
dataset 0123456789abcdef 2708 10556
use split given-0 fedcba9876543210
use blocks tiles 0000000000000001 /elsewhere/blocks-tiles.h5
end
END
