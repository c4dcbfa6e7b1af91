package datasets_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/orient/orient/datasets"
)

const orders = "id,size,colour,weight,class\n101,1,red,10,3\n102,2,blue,20,5\n103,3,red,30,8\n104,4,7,40,5\n"

func openFor(t *testing.T, s *datasets.Schema, text string, opts options) (*datasets.Dataset, error) {
	opts.Stdin = strings.NewReader(text)
	return s.Open(t.Context(), "-", opts)
}

func TestReadingForAModel(t *testing.T) {
	const labelled, bare = "size,colour,weight,class\n2,red,9,8\n", "size,colour,weight\n2,red,9\n"
	s := fit(t, readText(t, orders, options{Ignore: []string{"id"}, Missing: []string{"-999"}}), datasets.Raw)
	for _, c := range []struct {
		name, text, want, note string
		opts                   options
	}{
		{name: "another order", text: "class,weight,id,colour,size\n8,9,1,red,2\n", want: labelled},
		{name: "no label column", text: "weight,colour,size\n9,red,2\n", want: bare},
		{name: "an empty label column", text: "size,colour,weight,class\n2,red,9,\n", want: bare},
		{name: "names in another case", text: "Size,COLOUR,Weight ,Class\n2,red,9,8\n", want: labelled},
		{name: "an extra column", text: "size,note,colour,weight\n2,hello,red,9\n", want: bare, note: `does not use: "note"`},
		{name: "another label", text: "size,colour,weight,truth\n2,red,9,8\n", opts: options{Label: "truth"}, want: "size,colour,weight,truth\n2,red,9,8\n"},
		{name: "another dialect", text: "Report\nsize;colour;weight\n2,0;red;9\n", want: bare},
		{name: "no header", text: "1,2,red,9,8\n", want: labelled, note: "order of the training file"},
		{name: "no header or label", text: "1,2,red,9\n", want: bare},
		{name: "features only", text: "2,red,9\n", want: bare},
		{name: "no header or ID", text: "2,red,9,8\n", opts: options{Label: "4"}, want: labelled},
		{name: "last feature missing", text: "2,red,\n", want: "size,colour,weight\n2,red,?\n"},
		{name: "remembered missing word", text: "size,colour,weight\n-999,red,9\n", want: "size,colour,weight\n?,red,9\n"},
		{name: "digits in a text column", text: "size,colour,weight\n2,7,9\n", want: "size,colour,weight\n2,7,9\n"},
		{name: "8.0 for class 8", text: "size,colour,weight,class\n2,red,9,8.0\n", want: labelled},
	} {
		t.Run(c.name, func(t *testing.T) {
			d, err := openFor(t, s, c.text, c.opts)
			if err != nil {
				t.Fatal(err)
			}
			wantCSV(t, d, c.want)
			wantNote(t, d, c.note)
			encode(t, s, d)
		})
	}
	for text, want := range map[string]string{
		"size,colour,class\n2,red,8\n":        `no column "weight"`,
		"2,red\n":                             "takes 3 features",
		"2,red,9,8\n":                         "--label none, or --label 4",
		"size,colour,weight\nbig,red,9\n":     `line 2, column "size": "big" is not a number`,
		"size,colour,weight,class\n":          "no rows",
		"length,hue,mass\n2,red,9\n1,red,8\n": `no column "size"`,
	} {
		_, err := openFor(t, s, text, options{})
		wantError(t, err, want)
	}
}

func TestUnseenCategoriesAndLabels(t *testing.T) {
	s := fit(t, readText(t, orders, options{Ignore: []string{"1"}}), datasets.Raw)
	d, err := openFor(t, s, "size,colour,weight,class\n1,green,2,8\n1,red,2,4\n1,,2,\n1,blue,2,3\n", options{})
	if err != nil {
		t.Fatal(err)
	}
	wantNear(t, encode(t, s, d).Data, 1, 0, 0, 0, 2, 1, 0, 0, 1, 2, 1, 0, 0, 1, 2, 1, 0, 1, 0, 2)
	wantNote(t, d, `"green" (from line 2)`)
	wantNote(t, d, `has no class: "4"`)
	all, _ := s.Labels(d)
	scored, _ := s.Labels(d.Labelled())
	if !slices.Equal(s.Classes, []string{"3", "5", "8"}) || !slices.Equal(all, []int32{2, -1, -1, 0}) || !slices.Equal(scored, []int32{2, -1, 0}) {
		t.Errorf("classes %q, labels %v, of which %v are scored", s.Classes, all, scored)
	}
}

func TestModelsOfFilesWithoutNames(t *testing.T) {
	for _, c := range []struct {
		name, train, text, want string
		opts                    options
	}{
		{name: "a header only later", train: "1,2,a\n3,4,b\n5,6,a\n", text: "p,q\n7,8\n", want: "x1,x2\n7,8\n"},
		{name: "label first", train: "a,1,2\nb,3,4\na,5,6\n", opts: options{Label: "1"}, text: "7,8\n", want: "x2,x3\n7,8\n"},
		{name: "one row of text", train: strings.Repeat("p,u,a\nq,v,b\n", 5), text: "new,v\n", want: "x1,x2\nnew,v\n"},
		{name: "one column", train: "1,a\n2,b\n3,a\n", text: "7\n8\n", want: "x1\n7\n8\n"},
		{name: "a header of numbers", train: "0,1,2,3\n.5,.6,.7,1\n.1,.2,.3,0\n", text: "2,0,1\n9,7,8\n", want: "0,1,2\n7,8,9\n"},
		{name: "LIBSVM, fewer indices", train: "1 1:1 3:1\n-1 2:1\n", text: "-1 1:5\n", want: "x1,x2,x3,class\n5,0,0,-1\n"},
		{name: "LIBSVM, more indices", train: "1 1:1\n-1 2:1\n", text: "+1 2:5 9:1\n", want: "x1,x2,class\n0,5,1\n"},
		{name: "LIBSVM from 0", train: "1 0:1\n-1 1:1\n", text: "1 1:5\n", want: "x0,x1,class\n0,5,1\n"},
		{name: "LIBSVM from 0 for CSV", train: "x1,x2,class\n1,2,1\n", text: "1 0:4 1:5\n", want: "x1,x2,class\n4,5,1\n"},
		{name: "LIBSVM, a column ignored", train: "1 1:1 3:1\n-1 2:1\n", opts: options{Ignore: []string{"1"}}, text: "1 1:4 2:5\n", want: "x2,x3,class\n5,0,1\n"},
		{name: "LIBSVM without labels", train: "1 1:1\n-1 2:1\n", text: "1:4 2:5\n", want: "x1,x2\n4,5\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d, err := openFor(t, fit(t, readText(t, c.train, c.opts), datasets.Raw), c.text, options{})
			if err != nil {
				t.Fatal(err)
			}
			wantCSV(t, d, c.want)
		})
	}
}

func TestTestFile(t *testing.T) {
	train := writeFile(t, "train.csv", orders)
	p := open(t, train, options{Ignore: []string{"1"}, Test: writeFile(t, "test.csv", "class,colour,weight,size\n8,7,1,2\n,7,3,4\n")})
	wantCSV(t, p.Test, "size,colour,weight,class\n2,7,1,8\n")
	if !slices.Equal(p.Test.Classes, p.Train.Classes) || !slices.Equal(p.Test.Columns[1].Categories, p.Train.Columns[1].Categories) {
		t.Errorf("classes %q and columns %v differ from training", p.Test.Classes, p.Test.Columns)
	}
	_, err := datasets.Open(t.Context(), train, options{Test: writeFile(t, "bare.csv", "id,size,colour,weight\n1,2,red,3\n")})
	wantError(t, err, "bare.csv has no labels")
}

func TestGeneratedProblemForAModel(t *testing.T) {
	s := fit(t, open(t, "cubes:dim=2", options{}).Train, datasets.Raw)
	for spec, rows := range map[string]int{"cubes:dim=2,test=3": 48, "cubes:dim=2,samples=2,test=0": 32} {
		if d, err := s.Open(t.Context(), spec, options{}); err != nil || d.X.Rows != rows {
			t.Errorf("%s: want %d rows; error %v", spec, rows, err)
		}
	}
	_, err := s.Open(t.Context(), "cubes:dim=3", options{})
	wantError(t, err, "3 columns and the model takes 2")
}
