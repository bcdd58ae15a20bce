#include "formats/layouts/foreign.h"

#include "formats/source/names.h"

#define SIGNATURE(text) .signature = (text), .signature_bytes = sizeof(text) - 1

#define TORCH                                                                                      \
	"a PyTorch file, which is a pickle and is never loaded; save its arrays from Python: "     \
	"numpy.savez('graph.npz', **{k: v for k, v in data if torch.is_tensor(v)}) for a PyG "     \
	"Data, or numpy.save('x.npy', tensor.numpy())"
#define PICKLE                                                                                     \
	"a pickle, which is never loaded; save its arrays from Python: "                           \
	"numpy.savez('graph.npz', edge_index=edges, x=features, y=labels)"
#define TABLE(kind, load)                                                                          \
	kind "; write it as CSV: pandas." load "(path).to_csv('table.csv', index=False)"
#define PACKED(kind) "packed with " kind ", which is not read; unpack it first"

static const struct foreign {
	const char *reason;
	const char *member;
	const char *signature;
	size_t signature_bytes;
} foreigners[] = {
	{ TORCH, "*/data.pkl" },
	{ TORCH, SIGNATURE("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46") },
	{ PICKLE, SIGNATURE("\x80\x02") },
	{ PICKLE, SIGNATURE("\x80\x03") },
	{ PICKLE, SIGNATURE("\x80\x04") },
	{ PICKLE, SIGNATURE("\x80\x05") },
	{ PICKLE, SIGNATURE("(dp0\n") },
	{ PICKLE, SIGNATURE("(lp0\n") },
	{ PICKLE, SIGNATURE("ccopy_reg\n") },
	{ PICKLE, SIGNATURE("cnumpy.") },
	{ TABLE("an Excel workbook", "read_excel"), "xl/workbook.xml" },
	{ TABLE("an Excel workbook", "read_excel"), SIGNATURE("\xd0\xcf\x11\xe0") },
	{ TABLE("a Parquet file", "read_parquet"), SIGNATURE("PAR1\x15") },
	{ TABLE("an Arrow file", "read_feather"), SIGNATURE("ARROW1\0") },
	{ "a MATLAB file; save its matrix: scipy.io.mmwrite('graph.mtx', "
	  "scipy.io.loadmat(path)[name])",
	  SIGNATURE("MATLAB 5.0 MAT") },
	{ "an HDF5 file; save its arrays with numpy.savez, or if it is part of a dataset, use "
	  "gnn-export",
	  SIGNATURE("\x89HDF\r\n") },
	{ PACKED("7-Zip"), SIGNATURE("7z\xbc\xaf") },
	{ PACKED("RAR"), SIGNATURE("Rar!\x1a") },
	{ PACKED("LZ4"), SIGNATURE("\x04\x22\x4d\x18") },
	{ PACKED("compress"), SIGNATURE("\x1f\x9d") },
};

static bool is_instance(const struct gnn_source *source, const struct foreign *foreign)
{
	if (foreign->signature)
		return gnn_source_starts_with(source, foreign->signature, foreign->signature_bytes);
	return gnn_member_find(source, NULL, foreign->member, 0) != GNN_NO_MEMBER;
}

const char *gnn_foreign_reason(const struct gnn_source *source)
{
	for (size_t i = 0; i < GNN_COUNT(foreigners); i++)
		if (is_instance(source, &foreigners[i]))
			return foreigners[i].reason;
	return NULL;
}
