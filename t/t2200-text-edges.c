/* The ways people write edge lists, and the ways they go wrong. */
#include "t/text/examples.h"

#define PLAIN "sources=1,2,3 targets=2,3,1"
#define NAMED "sources=ann,bo,cy targets=bo,cy,ann"
#define WEIGHED PLAIN " weights=0.5,2,1.25"

static const struct example dialects[] = {
	{ "blanks", "1 2\n2 3\n3 1\n", PLAIN, "parted by blanks, no header" },
	{ "aligned columns", "  1   2 \n  2\t3\n  3 \t 1", PLAIN },
	{ "tabs with a line typed in spaces", "1\t2\n2 3\n3\t1\n", PLAIN },
	{ "two tabs", "1\t\t2\n2\t\t3\n3\t\t1\n", PLAIN },
	{ "commas and spaces", "1, 2\n2, 3\n3, 1\n", PLAIN },
	{ "spaces around bars", "1 | 2\n2 | 3\n3 | 1\n", PLAIN },
	{ "double colons", "1::2\n2::3\n3::1\n", PLAIN },
	{ "arrows", "ann -> bo\nbo -> cy\ncy -> ann\n", NAMED },
	{ "Python's tuples", "[(1, 2),\n(2, 3),\n(3, 1)]\n", NULL, "a line for each edge" },
	{ "a tuple a line", "('ann', 'bo')\n('bo', 'cy')\n('cy', 'ann')\n", NAMED },
	{ "trailing delimiters and empty rows", "1,2,\n,,\n2,3,\n\n3,1,\n,,\n", PLAIN },
	{ "bare CR", "1 2\r2 3\r3 1\r", PLAIN },
	{ "CR CR LF", "1,2\r\r\n2,3\r\r\n3,1\r\r\n", PLAIN },
	{ "a mark of UTF-8, and DOS's end mark",
	  "\xef\xbb\xbf"
	  "1,2\r\n2,3\r\n3,1\r\n\x1a",
	  PLAIN },
	{ "Excel's sep line", "sep=;\na;b\n1;2\n2;3\n3;1\n", PLAIN },
	{ "Latin-1", "Jos\xe9,\x80\n", "sources=José targets=€", "Latin-1" },
	{ "names with spaces", "New York\tLos Angeles\nRome\tSan Jose\n",
	  "sources=New York,Rome targets=Los Angeles,San Jose" },
	{ "names that end in numbers", "Node 1,Node 2\nNode 2,Node 3\n",
	  "sources=Node 1,Node 2 targets=Node 2,Node 3" },
	{ "quotes", "\"a,b\",\"say \"\"hi\"\"\"\n\"two\nlines\", \"c\\\"d\"\n",
	  "sources=a,b,two\nlines targets=say \"hi\",c\"d" },
	{ "a quote that opens no field", "\"Weird Al\" Y\tb\nc\t5\" disk\n",
	  "sources=\"Weird Al\" Y,c targets=b,5\" disk" },
	{ "a hash within an id", "http://a#x http://b#y\n",
	  "sources=http://a#x targets=http://b#y" },
	{ "IPv6 addresses", "2001:db8::1 2001:db8::2\nfe80::1 fe80::2\n",
	  "sources=2001:db8::1,fe80::1 targets=2001:db8::2,fe80::2" },
	{ "ids keep their spelling", "1 007\n4294967296 -3\n12345678 1e+05\n4294967295 0\n",
	  "sources=1,4294967296,12345678,4294967295 targets=007,-3,1e+05,0" },
	{ "a hashtag is a comment, with a warning", "a b\n#tag b\n", "sources=a targets=b",
	  "warning: in:2: took this line for a comment" },
	{ "an empty file", "", "", "warning: in has no edges" },
	{ "a chosen delimiter", "1:2\n2:3\n3:1\n", PLAIN, NULL, { .delimiter = ":" } },
};

static const struct example headers[] = {
	{ "words above numbers", "paper,ref\n1,2\n2,3\n3,1\n", PLAIN, "'paper' to 'ref'" },
	{ "usual names above names", "Source,Target\nann,bo\nbo,cy\ncy,ann\n", NAMED },
	{ "a pair of names", "Person A,Person B\nann,bo\nbo,cy\ncy,ann\n", NAMED },
	{ "ids that look like a pair", "node1 node2\nnode3 node4\n",
	  "sources=node1,node3 targets=node2,node4" },
	{ "names in any order", "to;x;from\n2;a;1\n3;b;2\n1;c;3\n", PLAIN, "left out 'x'" },
	{ "Gremlin", "~id,~from,~to,~label,dist:int\n7,1,2,r,5\n8,2,3,r,5\n9,3,1,r,5\n", PLAIN },
	{ "Neo4j", ":END_ID(P),:TYPE,:START_ID(P)\n2,K,1\n3,K,2\n1,K,3\n", PLAIN },
	{ "pandas with its index", ",0,1\n0,1,2\n1,2,3\n2,3,1\n", PLAIN },
	{ "R with its row names", "\"a\" \"b\"\n\"1\" 1 2\n\"2\" 2 3\n\"3\" 3 1\n", PLAIN },
	{ "an edge id first", "id,a,b\n7,1,2\n8,2,3\n9,3,1\n", PLAIN },
	{ "SNAP", "# Nodes: 3\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t1\n", PLAIN },
	{ "a header in a comment", "# dst,src\n2,1\n3,2\n1,3\n", PLAIN },
	{ "a title", "My graph, 2024 edition, final\n\nsrc,dst\n1,2\n2,3\n3,1\n", PLAIN,
	  "passed over 1 line of title" },
	{ "a padded title", "Friends,\n,\nfrom,to\nann,bo\nbo,cy\ncy,ann\n", NAMED },
	{ "details of the export", "Date,2024-01-01\nBy,me\n\nsrc,dst\n1,2\n2,3\n3,1\n", PLAIN },
	{ "files joined end to end", "src,dst\nann,bo\nsrc,dst\nbo,cy\ncy,ann\n", NAMED,
	  "in:3: passed over a repeat of the header" },
	{ "a first id that is a name", "x 2\n2 3\n3 1\n", "sources=x,2,3 targets=2,3,1" },
	{ "a header alone", "source,target\n", "" },
	{ "--header no",
	  "a,b\n1,2\n",
	  "sources=a,1 targets=b,2",
	  NULL,
	  { .header = GNN_HEADER_NO } },
	{ "--header yes", "0,1\n1,2\n2,3\n3,1\n", PLAIN, NULL, { .header = GNN_HEADER_YES } },
	{ "names that the user gave",
	  "p,q\nbo,ann\ncy,bo\nann,cy\n",
	  NAMED,
	  NULL,
	  { .source_column = "Q", .target_column = "1" } },
};

static const struct example values[] = {
	{ "weights", "1 2 .5\n2 3 2\n3 1 125e-2\n", WEIGHED },
	{ "decimal commas beside semicolons", "1;2;0,5\n2;3;2\n3;1;1,25\n", WEIGHED },
	{ "decimal commas beside blanks", "1 2 0,5\n2 3 2,0\n3 1 1,25\n", WEIGHED },
	{ "networkx", "1 2 {'weight': 0.5}\n2 3 {'c': 'a b', 'weight': np.int64(2)}\n3 1 {}\n",
	  PLAIN " weights=0.5,2,1" },
	{ "networkx without weights", "1 2 {}\n2 3 {}\n3 1 {}\n", PLAIN },
	{ "KONECT", "% sym positive\n% 3 3 3\n1 2 0.5 10\n2 3 2 20\n3 1 1.25 30\n",
	  WEIGHED " times=10,20,30", "undirected" },
	{ "epoch seconds are no weights", "1 2 1365029107\n",
	  "sources=1 targets=2 times=1365029107" },
	{ "dates", "src,dst,Date\n1,2,1970-01-02\n2,3,1970-01-01 01:00:00.5+00:30\n3,1,\n",
	  PLAIN " times=86400,1800.5,nan" },
	{ "dates of doubtful order", "src,dst,date\n1,2,01/02/2024\n", "sources=1 targets=2",
	  "warning: in: left out 'date'" },
	{ "a type of edge", "ann bo friend\nbo cy friend\ncy ann foe\n", NAMED,
	  "left out column 3" },
	{ "--weight-column none",
	  "1 2 5\n2 3 5\n3 1 5\n",
	  PLAIN,
	  NULL,
	  { .weight_column = "none" } },
};

static const struct example faults[] = {
	{ "a short line", "1 2\n\n2 3\n4\n", NULL, "in:4: expected 2 fields, found 1" },
	{ "a short first line", "3\n1 2\n2 3\n", NULL, "in:1: expected 2 fields, found 1" },
	{ "a long line", "1,2\n2,3\n3,1,7\n", NULL, "in:3: expected 2 fields, found 3" },
	{ "a comment after an edge", "1 2\n2 3\n3 1 # why\n", NULL, "a line of its own" },
	{ "rows narrower than the header", "src,dst,weight\n1,2\n2,3\n", NULL, "in:2: expected 3" },
	{ "an empty id", "1,2\n2,3\n,1\n", NULL, "in:3: column 1 has no id" },
	{ "an open quote", "a,b\nb,\"c\nc,d\n", NULL, "in:2: a quote opens here" },
	{ "a line after a quoted break", "\"a\nb\",c\nd,e\nf\n", NULL, "in:4: expected 2" },
	{ "a bad weight", "1 2 1\n2 3 1\n3 1 x\n", NULL, "in:3: column 3 has 'x'" },
	{ "a point among decimal commas", "1;2;0,5\n2;3;1.234\n", NULL,
	  "in:2: column 3 has '1.234'" },
	{ "an infinite weight", "1 2 1\n2 3 1e99\n", NULL, "in:2: column 3 has '1e99'" },
	{ "a comma that may mark thousands", "1\t2\t1,234\n2\t3\t5\n3\t1\t7\n", NULL, "'1,234'" },
	{ "a day that does not exist", "1,2,2023-02-28\n2,3,2023-03-01\n3,1,2023-02-30\n", NULL,
	  "in:3: column 3 has '2023-02-30', which is not a time" },
	{ "a relation between the ids", "a pp b\nb pp c\nc pd a\n", NULL, "--target-column" },
	{ "an adjacency matrix", "0 1 0 0 1\n1 0 0 0 0\n0 0 0 1 0\n0 0 1 0 0\n1 0 0 0 0\n", NULL,
	  "like a matrix" },
	{ "features", "0.5 1.5\n2.5 0.1\n", NULL, "fractions" },
	{ "two sets of ids", "% bip unweighted\n1 1\n", NULL, "bipartite" },
	{ "GraphML", "<?xml version=\"1.0\"?>\n<graphml>\n", NULL, "is XML" },
	{ "an unknown column",
	  "a,b\n1,2\n",
	  NULL,
	  "no column 'c'; it has 'a', 'b'",
	  { .source_column = "c" } },
	{ "one column for two uses",
	  "1,2\n",
	  NULL,
	  "another use",
	  { .source_column = "1", .target_column = "1" } },
};

static void check_nul(void)
{
	static const char text[] = "1 2\n2 3\n3\0\0 1\n";
	struct gnn_import_options options = { 0 };
	struct recording got;

	record(&got, text, sizeof(text) - 1, GNN_INPUT_GRAPH, &options, NULL);
	tap_check(!got.transcript && strstr(got.said, "in:3: found a NUL"), "a NUL byte");
	recording_free(&got);
}

int main(void)
{
	CHECK_EXAMPLES(dialects, GNN_INPUT_GRAPH);
	CHECK_EXAMPLES(headers, GNN_INPUT_GRAPH);
	CHECK_EXAMPLES(values, GNN_INPUT_GRAPH);
	CHECK_EXAMPLES(faults, GNN_INPUT_GRAPH);
	check_nul();
	return tap_done();
}
