# shellcheck shell=sh
echo '{"a": [3, 1, 3], "b": [], "7": [0]}' >indices
echo '{"0": [0.5, null], "1": [1e3, true]}' >vectors
echo '{"0": "x\u00e9", "1": 4, "2": null}' >labels
echo '[[1, 0], [0, 1]]' >rows
