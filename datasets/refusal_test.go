package datasets_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/orient/orient/datasets"
)

func TestRefusals(t *testing.T) {
	numbers := func(format string) string { return repeat(40, func(i int) string { return fmt.Sprintf(format, i) }) }
	packed := gzipped(iris(t))
	for name, c := range map[string]struct {
		text string
		opts options
		want []string
	}{
		"empty":                 {want: []string{"empty"}},
		"blank":                 {text: "\n ,\n", want: []string{"empty"}},
		"header only":           {text: "a,b,class\n", want: []string{"no rows"}},
		"a short row":           {text: iris(t) + "1,2,setosa\n", want: []string{"line 152", "3 columns but line 1 has 5"}},
		"a long row":            {text: "a,class\n1,x\n1,5,y\n2,y\n2,y\n", want: []string{"line 3", "3 columns"}},
		"a short first row":     {text: "1,x\n1,2,x\n3,4,y\n", want: []string{"line 1", "--skip 1"}},
		"a short header":        {text: "a,class\n1,2,x\n3,4,y\n5,6,x\n", want: []string{"line 1", "2 columns"}},
		"a stray word":          {text: iris(t) + "1,oops,3,4,setosa\n", want: []string{`line 152, column "sepal_width_cm": "oops"`, "--missing", "--text"}},
		"a stray first value":   {text: "a,class\noops,x\n1,y\n", want: []string{`line 2, column "a": "oops"`}},
		"a stray after blanks":  {text: "a,class\n" + strings.Repeat(",x\n", 2000) + "oops,x\n" + numbers("%d,y"), want: []string{`line 2002, column "a": "oops"`}},
		"mostly one word":       {text: "a,class\n" + strings.Repeat("unknown,x\n", 99) + numbers("%d,y"), want: []string{"line 2,", `--missing="unknown"`}},
		"units":                 {text: "a,class\n" + numbers("%d cm,x"), want: []string{`line 2: column "a"`, `"0 cm"`, "--text"}},
		"prices":                {text: "a,class\n" + numbers("$%d.50,x"), want: []string{`"$0.50"`}},
		"trailing minus":        {text: "a,class\n" + numbers("%[1]d.5,x\n%[1]d.5-,y"), want: []string{`"0.5-" is not a number`}},
		"two decimal marks":     {text: "a;b;c;class\n" + numbers("%[1]d.5;%[1]d,5;1.5;x"), want: []string{"line 2", "--decimal"}},
		"a late decimal comma":  {text: "a;class\n" + strings.Repeat("1;x\n", 2000) + "1,500;y\n", want: []string{"line 2002", "--decimal"}},
		"1,234":                 {text: "a,class\n\"1,234\",x\n", want: []string{"could be 1234 or 1.234", "--decimal"}},
		"1.234 by semicolons":   {text: "a;class\n950;x\n1.234;x\n", want: []string{"line 3", "--decimal"}},
		"hexadecimal":           {text: "a,class\n1,x\n2,x\n0x1p4,x\n", want: []string{"not a number"}},
		"infinity":              {text: "a,class\n1,x\n-Inf,y\n", want: []string{"line 3", "infinite", `--missing="-Inf"`}},
		"beyond float32":        {text: "a,class\n1e39,x\n", want: []string{"line 2", "3.4e38"}},
		"header or outlier":     {text: "2019,2020,2021\n" + numbers("%d,3,1"), want: []string{"--header or --no-header"}},
		"header or rising row":  {text: "10,20,30,40\n25,6,70,0\n8,39,1,1\n", want: []string{"--header or --no-header"}},
		"a long last row":       {text: "a,b,class\n1,2,x\n3,4,y,5\n", want: []string{`line 3 ("3 4 y 5") has 4 columns`}},
		"header or rare class":  {text: "7,3,kind\n" + numbers("%d,3,a"), want: []string{"--header or --no-header"}},
		"name or number":        {text: "0,1,2,3\n.5,6,7,1\n", opts: options{Label: "3"}, want: []string{"name=3 or number=3"}},
		"no such label":         {text: iris(t), opts: options{Label: "kind"}, want: []string{`"kind" for --label`, "sepal_length_cm"}},
		"label ignored":         {text: iris(t), opts: options{Label: "5", Ignore: []string{"class"}}, want: []string{"both"}},
		"one column":            {text: "a:class\n1:x\n", want: []string{"--delimiter"}},
		"an open quote":         {text: iris(t) + "1,2,3,4,\"setosa\n1,2,3,4,setosa\n", want: []string{"line 152", "never closed"}},
		"text after a quote":    {text: iris(t) + "1,2,3,4,\"big\" one\n", want: []string{"line 152", "--quote none"}},
		"cut gzip":              {text: packed[:len(packed)-3], want: []string{"gzip data is cut short"}},
		"binary":                {text: "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x00\x00", want: []string{"not text"}},
		"JSON":                  {text: `{"a":1,"class":"x"}` + "\n" + `{"a":2,"class":"y"}`, want: []string{"JSON"}},
		"xls":                   {text: "\xd0\xcf\x11\xe0\xa1\xb1", want: []string{".xlsx"}},
		"too many columns":      {text: strings.Repeat(strings.Repeat("1,", 100_000)+"1\n", 2), want: []string{"100000 columns"}},
		"too many categories":   {text: "name,class\n" + repeat(10_001, func(i int) string { return fmt.Sprintf("p%d,x", i) }), want: []string{"10000", "--ignore"}},
		"ARFF without data":     {text: "@relation r\n@attribute a real\n", want: []string{"@data"}},
		"ARFF undeclared":       {text: "@attribute a real\n@attribute c {x}\n@data\n1,y\n", want: []string{`line 4: "y" is not among`}},
		"ARFF short row":        {text: "@attribute a real\n@attribute c {x}\n@data\n1\n", want: []string{"line 4", "1 value for 2 attributes"}},
		"ARFF sparse index":     {text: "@attribute a real\n@attribute c {x}\n@data\n{2 1}\n", want: []string{"line 4", "at most 1"}},
		"LIBSVM repeated index": {text: "1 1:2 1:3\n", want: []string{"line 1", "twice"}},
		"LIBSVM bad pair":       {text: "1 1:2\n1 x\n", want: []string{"line 2", "INDEX:VALUE"}},
		"LIBSVM huge index":     {text: "1 2000000000:1\n", want: []string{"100000 columns"}},
		"a bad option":          {text: iris(t), opts: options{Delimiter: "commas"}, want: []string{"--delimiter"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tryText(c.text, c.opts)
			wantError(t, err, c.want...)
		})
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestEndlessInputMeetsALimit(t *testing.T) {
	if testing.Short() {
		t.Skip("reads about 100 MB")
	}
	for want, text := range map[string]string{
		"limit of 16 MiB":    strings.Repeat("x", 4096),
		"limit of 200 times": gzipped(strings.Repeat(strings.Repeat(" ", 99)+"1,x\n", 10_000)),
	} {
		_, err := datasets.Open(t.Context(), "-", options{Stdin: &endless{text: text}})
		wantError(t, err, want)
	}
}

func TestReadingStopsWhenCancelled(t *testing.T) {
	silent, feed := io.Pipe()
	defer func() { _ = feed.Close() }()
	for _, in := range []io.Reader{silent, &endless{text: "1,2,x\n"}} {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(20*time.Millisecond, cancel)
		if _, err := datasets.Open(ctx, "-", options{Stdin: in}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestUnopenableSources(t *testing.T) {
	for source, want := range map[string]string{t.TempDir(): "is a folder", "cube:dim=3": "starts with cubes:"} {
		_, err := datasets.Open(t.Context(), source, options{})
		wantError(t, err, want)
	}
}
