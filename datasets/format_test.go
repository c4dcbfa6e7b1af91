package datasets_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/orient/orient/datasets"
)

const (
	arffFile = `% A comment, with commas
@RELATION 'a test'
@attribute 'sepal length' REAL % in cm
@Attribute	grade	{ 1 , 2,NA }
@attribute note string
@attribute class{ 'build wind', "it's, fine" , 'a\'b' }

@DATA
1.5, 2, 'x % y', 'build wind'
% another
?,NA,?,"it's, fine"
2	1	z	'a\'b'
{0 7, 2 'p, q'}
{1 2, 3 'a\'b'}
`
	libsvmFile = "# a comment\n-1\n+1 qid:4 1:0.5 3:-2e1 # why\n\n-1 3:1\t2:4 \n"
)

func TestARFF(t *testing.T) {
	d := readText(t, arffFile, options{})
	wantCSV(t, d, "sepal length,grade,note,class\n1.5,2,x % y,build wind\n?,NA,?,\"it's, fine\"\n2,1,z,a'b\n7,1,\"p, q\",build wind\n0,2,?,a'b\n")
	if !slices.Equal(d.Columns[1].Categories, []string{"1", "2", "NA"}) || d.Line(1) != 11 {
		t.Errorf("columns %v; the second row is on line %d", d.Columns, d.Line(1))
	}
}

func TestLIBSVM(t *testing.T) {
	const want = "x1,x2,x3,class\n0,0,0,-1\n0.5,0,-20,+1\n0,4,1,-1\n"
	wantCSV(t, readText(t, gzipped(libsvmFile), options{}), want)
	wantCSV(t, open(t, writeFile(t, "data", libsvmFile), options{Label: "1"}).Train, want)
	wantCSV(t, readText(t, "1 0:3\n2 1:4\n", options{Label: "none"}), "x0,x1\n3,0\n0,4\n")
}

func TestBinaryFormats(t *testing.T) {
	var tenths []int32
	for row := int32(0); row < 150; row += 10 {
		tenths = append(tenths, row)
	}
	named := asCSV(t, readText(t, iris(t), options{}).Subset(tenths))
	_, rows, _ := strings.Cut(named, "\n")
	numbered := "x1,x2,x3,x4,class\n" + rows
	for _, c := range []struct {
		file, want, note string
		opts             options
	}{
		{file: "iris.parquet", want: named, note: "index of the pandas frame"},
		{file: "iris.xlsx", want: named, note: `read sheet "flowers"`},
		{file: "iris.xlsx", opts: options{Sheet: "2"}, want: "a,class\n1,x\n2,y\n"},
		{file: "iris.npz", want: numbered},
		{file: "iris-split.npz", want: numbered},
		{file: "types.npy", want: "x1,x2,class\n-300,2,10\n4,-1,9\n"},
		{file: "types.parquet", opts: options{Ignore: []string{"list"}},
			want: "decimal,uint32,int8,half,flag,null,class\n-1.25,4e+09,-3,1.5,True,?,a\n3.5,1,?,-2,False,?,b\n"},
	} {
		t.Run(c.file, func(t *testing.T) {
			d := open(t, "testdata/"+c.file, c.opts).Train
			wantCSV(t, d, c.want)
			wantNote(t, d, c.note)
			content := readFile(t, "testdata/"+c.file)
			wantCSV(t, readText(t, gzipped(content), c.opts), c.want)
			_, err := tryText(content[:len(content)-5], c.opts)
			wantError(t, err, "cut short or damaged")
		})
	}
	wantCSV(t, open(t, "testdata/iris-split.npz", options{}).Test, strings.Join(strings.SplitAfter(numbered, "\n")[:4], ""))
	for file, want := range map[string]string{"types.parquet": `"list" holds neither`, "objects.npz": "astype(str)"} {
		_, err := datasets.Open(t.Context(), "testdata/"+file, options{})
		wantError(t, err, want)
	}
	_, err := datasets.Open(t.Context(), "testdata/iris.xlsx", options{Sheet: "third"})
	wantError(t, err, `"flowers", "other"`)
}

func TestAlteredArchiveFailsItsChecksum(t *testing.T) {
	altered := []byte(readFile(t, "testdata/iris.npz"))
	altered[300] ^= 1 // a bit of a value in X
	_, err := tryText(string(altered), options{})
	wantError(t, err, "checksum")
}
