/* Tables of nodes, features, labels and positions. */
#include "t/text/examples.h"

#define NODES "ids=7,8,9 features[2]=1,0.5,2,0,3,-1 labels=a,b,a"
#define MATRIX "features[2]=1,0.5,2,0,3,-1"
#define TYPES(...)                                                                                 \
	{                                                                                          \
		(const char *[]){ __VA_ARGS__ }, GNN_COUNT(((const char *[]){ __VA_ARGS__ }))      \
	}

static const struct example nodes[] = {
	{ "no header", "7 1 0.5 a\n8 2 0 b\n9 3 -1 a\n", NODES },
	{ "usual names in any order", "Class,p,Node ID,q\na,1,7,0.5\nb,2,8,0\na,3,9,-1\n", NODES },
	{ "text is left out", "id,p,who,q,label\n7,1,\"A, B\",.5,a\n8,2,C,0,b\n9,3,D,-1,a\n", NODES,
	  "left out 'who'" },
	{ "pandas", ",id,0,1,label\n0,7,1,0.5,a\n1,8,2,0,b\n2,9,3,-1,a\n", NODES },
	{ "decimal commas", "id;p;q;y\n7;1;0,5;a\n8;2;0;b\n9;3;-1;a\n", NODES },
	{ "masks are no features", "id,p,q,train_mask,label\n7,1,.5,1,a\n8,2,0,0,b\n9,3,-1,1,a\n",
	  NODES },
	{ "an empty column", "id,p,none,q,label\n7,1,,.5,a\n8,2,,0,b\n9,3,,-1,a\n", NODES },
	{ "chosen columns",
	  "k,t,p,q,z\n7,a,1,.5,9\n8,b,2,0,9\n9,a,3,-1,9\n",
	  NODES,
	  NULL,
	  { .id_column = "k", .label_column = "2", .feature_columns = "p-q" } },
	{ "a vector", "id\tf\tlabel\n7\t1,0.5\ta\n8\t2,0\tb\n9\t3,-1\ta\n", NODES },
	{ "a vector in brackets", "7,[1, 0.5],a\n8,[2, 0],b\n9,[3, -1],a\n", NODES },
	{ "truth values", "id,on\n1,TRUE\n2,false\n", "ids=1,2 features=1,0", "no labels" },
	{ "labels alone", "node label\n7 1\n8 2\n", "ids=7,8 labels=1,2" },
	{ "an empty label", "7,1,a\n8,2,\n9,3,NA\n", "ids=7,8,9 features=1,2,3 labels=a,,NA" },
	{ "no label in any row", "7,1,2,\n8,3,4,\n", "ids=7,8 features=1,3 labels=2,4",
	  "warning: in: the last column is empty" },
	{ "names above names", "name,class\nann,x\nbo,y\n", "ids=ann,bo labels=x,y" },
	{ "a class with a usual name", "ann,target\nbo,other\ncy,target\n",
	  "ids=ann,bo,cy labels=target,other,target" },
	{ "lists of places", "id,f\n1,\"0,3,3\"\n2,\n3,2\n",
	  "ids=1,2,3 lengths=2,0,1 columns[4]=0,3,2 values=1,1,1", "as indices" },
	{ "a category beside a number",
	  "id,c,n\n1,red,2\n2,blue,0\n3,,5\n",
	  "ids=1,2,3 lengths=2,1,1 columns[3]=1,2,0,2 values=1,2,1,5",
	  NULL,
	  { .column_types = TYPES("c=category") } },
	{ "a list and prose",
	  "id,g,t,n\n1,b|a,\"The cat, the hat\",1\n2,a,Hat!,2\n",
	  "ids=1,2 lengths=5,2 columns[5]=0,1,2,3,4,0,3 values=1,1,1,1,1,1,1",
	  NULL,
	  { .column_types = TYPES("g=list", "t=text", "n=skip") } },
	{ "--missing zero",
	  "id,p\n1,\n2,inf\n3,4\n",
	  "ids=1,2,3 features=0,0,4",
	  "filled: 2",
	  { .missing = GNN_MISSING_ZERO } },
	{ "--missing mean",
	  "id,p,v\n1,NA,1 2\n2,2,\n3,5,3 6\n",
	  "ids=1,2,3 features[3]=3.5,1,2,2,2,4,5,3,6",
	  NULL,
	  { .missing = GNN_MISSING_MEAN } },
	{ "positions and times",
	  "id,lat,lon,t,p\n1,1.5,,1970-01-02,4\n",
	  "times=86400 ids=1 features=4 positions[2]=1.5,nan",
	  NULL,
	  { .position_columns = "lat,lon", .node_time_column = "t" } },
	{ "several labels",
	  "id,p,a,b\n1,5,0,1\n2,6,1,1\n",
	  "ids=1,2 features=5,6 labels[2]=0,1,1,1",
	  NULL,
	  { .label_column = "3-" } },
	{ "--features replaces the table's",
	  "7,,a\n8,x,b\n",
	  "ids=7,8 labels=a,b",
	  NULL,
	  { .features = "x.npy" } },

	{ "a gap", "id,p\n1,2\n2,\n", NULL, "in:3: 'p' has '' where a finite number belongs" },
	{ "a bad number", "id,p\n1,2\n2,#DIV/0!\n3,4\n", NULL, "in:3: 'p' has '#DIV/0!'" },
	{ "thousands", "id,p\n1,\"1,234.5\"\n2,\"12,000.25\"\n", NULL, "in:2: 'p' has '1,234.5'" },
	{ "an accountant's minus", "id,p\n1,2.5\n2,(20.25)\n", NULL, "in:3: 'p' has '(20.25)'" },
	{ "a point among decimal commas", "id;p\n1;2,5\n2;1.234\n", NULL, "in:3: 'p' has '1.234'" },
	{ "a short vector", "id,v\n1,0.5 1\n2,0.5 1 2\n", NULL, "in:3: 'v' has 3 numbers" },
	{ "a row of totals", "id,p\n1,2\n2,3\nTotal,5\n", NULL, "in:4: this looks like a row of" },
	{ "text chosen without a type",
	  "id,c\n1,red\n",
	  NULL,
	  "--column-type 2=category",
	  { .feature_columns = "c" } },
	{ "labels chosen as a feature",
	  "id,p,label\n1,2,3\n",
	  NULL,
	  "holds the labels",
	  { .feature_columns = "2-3" } },
	{ "an unknown type",
	  "id,p\n1,2\n",
	  NULL,
	  "number, category",
	  { .column_types = TYPES("p=int") } },
	{ "no rows", "id,label\n", NULL, "has no rows" },
};

static const struct example features[] = {
	{ "a matrix", "1.0,0.5\n2.0,0\n3.0,-1\n", MATRIX, "row i is node i" },
	{ "a matrix of whole numbers", "0 1 0\n1 1 0\n0 1 0\n0 0 1\n",
	  "features[3]=0,1,0,1,1,0,0,1,0,0,0,1" },
	{ "a matrix with names", "p,q\n1,0.5\n2,0\n3,-1\n", MATRIX },
	{ "a name that only ends like an id", "acid,q\n1.5,1\n2.5,0\n", "features[2]=1.5,1,2.5,0" },
	{ "a matrix from pandas", "0,1\n1.5,0.5\n2.5,0\n", "features[2]=1.5,0.5,2.5,0" },
	{ "ids first", "7 1 0.5\n8 2 0\n9 3 -1\n", "ids=7,8,9 " MATRIX },
	{ "--id-column none", "1 0.5\n2 0\n3 -1\n", MATRIX, NULL, { .id_column = "none" } },
	{ "node2vec", "3 2\n7 1 0.5\n8 2 0\n9 3 -1\n", "ids=7,8,9 " MATRIX },
	{ "triplets", "node_id,feature_id,value\n7,3,0.5\n8,0,2\n",
	  "ids=7,8 columns=3,0 values=0.5,2" },
	{ "triplets without a header", "7 3 1\n7 4 2\n8 0 3\n8 4 4\n",
	  "ids=7,7,8,8 columns=3,4,0,4 values=1,2,3,4" },
	{ "a negative index", "node,feature,value\n7,1,1\n7,-3,1\n", NULL,
	  "in:3: 'feature' has '-3'" },
	{ "no numbers", "id,who\n1,ann\n", NULL, "found no features" },
};

static const struct example labels[] = {
	{ "one a line", "2\n0\nnan\n", "labels=2,0,nan" },
	{ "one a line, with a header", "label\nNeural Networks\nTheory\n\"\"\nRule Learning\n",
	  "labels=Neural Networks,Theory,,Rule Learning" },
	{ "the last of a table", "7 1 0.5 a\n8 2 0 b\n", "ids=7,8 labels=a,b" },
	{ "any name", "paper,topic\n7,a\n8,b\n", "ids=7,8 labels=a,b" },
	{ "decimal commas", "7;0,5\n8;2\n", "ids=7,8 labels=0.5,2" },
	{ "a matrix", "0,1\n1,1\n1,0\n", "labels[2]=0,1,1,1,1,0" },
	{ "an empty line among rows without ids", "2\n\n0\n", NULL, "empty lines" },
	{ "empty lines after them", "2\n# note\n0\n\n\n", "labels=2,0" },
	{ "several candidates", "id,who,kind\n1,a,b\n", NULL, "give --label-column" },
};

static const struct example positions[] = {
	{ "a matrix", "1 2\n3 4\n", "positions[2]=1,2,3,4" },
	{ "usual names", "id,size,lon,lat\n7,9,2,1\n", "ids=7 positions[2]=1,2" },
};

static void check_like(void)
{
	static const char first[] = "id,Colour,p,label\n1,red,2,a\n2,blue,,b\n3,red,4,a\n";
	struct gnn_import_options options = { .column_types = TYPES("colour=category"),
					      .missing = GNN_MISSING_MEAN };
	struct recording week;
	struct example later[] = {
		{ "--like keeps order, words and fills",
		  "id,p,extra,colour\n4,,1,red\n5,9,1,green\n",
		  "ids=4,5 lengths=2,1 columns[3]=1,2,2 values=1,3,9",
		  "no feature for them: 1",
		  { .like = &week.schema } },
		{ "--like names a column that is lacking",
		  "id,p\n4,1\n",
		  NULL,
		  "'Colour'",
		  { .like = &week.schema } },
	};

	record(&week, first, strlen(first), GNN_INPUT_NODES, &options, NULL);
	CHECK_EXAMPLES(later, GNN_INPUT_NODES);
	recording_free(&week);
}

int main(void)
{
	CHECK_EXAMPLES(nodes, GNN_INPUT_NODES);
	CHECK_EXAMPLES(features, GNN_INPUT_FEATURES);
	CHECK_EXAMPLES(labels, GNN_INPUT_LABELS);
	CHECK_EXAMPLES(positions, GNN_INPUT_POSITIONS);
	check_like();
	return tap_done();
}
