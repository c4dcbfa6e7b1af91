package datasets_test

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mholt/archives"

	"github.com/orient/orient/datasets"
)

func TestCompressedFiles(t *testing.T) {
	want := asCSV(t, readText(t, iris(t), options{}))
	files := map[string]string{"zip": zipped(zip.Deflate, "d/", "", "d/iris.csv", iris(t), "__MACOSX/d/._iris.csv", "x")}
	for name, compressor := range map[string]archives.Compressor{"bzip2": archives.Bz2{}, "xz": archives.Xz{}, "zstd": archives.Zstd{}} {
		var b bytes.Buffer
		w, err := compressor.OpenWriter(&b)
		if err == nil {
			_, err = io.WriteString(w, iris(t))
		}
		if err != nil || w.Close() != nil {
			t.Fatal(name, err)
		}
		files[name] = b.String()
	}
	for name, content := range files {
		d := open(t, writeFile(t, "data", content), options{}).Train
		wantCSV(t, d, want)
		wantNote(t, d, name)
		wantCSV(t, readText(t, content, options{}), want)
		_, err := tryText(content[:len(content)-20], options{})
		wantError(t, err, name, "cut short or damaged")
	}
	wantCSV(t, readText(t, "BZh,y\n1,a\n", options{}), "BZh,y\n1,a\n")
	_, err := tryText(zipped(zip.Store, "train.csv", orders, "test.csv", orders), options{})
	wantError(t, err, `"train.csv", "test.csv"`)
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write ", path)
		}
	}
	return folder
}

func TestATableInParts(t *testing.T) {
	parts := folderOf(t, map[string]string{
		"_SUCCESS": "", ".part-1.csv.crc": "x", "y=a%20b/part-0.csv": "", "y=a%20b/part-1.csv": "n;m\n",
		"y=a%20b/part-2.csv": "n;m\n1;2\n3;4\n", "y=a%20b/part-10.csv.gz": gzipped("n;m\n5;6\n"), "y=c/part-0.csv": "n;m\n7;8\n",
	})
	wantCSV(t, open(t, parts, options{}).Train, "n,m,y\n1,2,a b\n3,4,a b\n5,6,a b\n7,8,c\n")

	flowers := readFile(t, "testdata/iris.parquet")
	once := asCSV(t, open(t, "testdata/iris.parquet", options{}).Train)
	_, rows, _ := strings.Cut(once, "\n")
	wantCSV(t, open(t, folderOf(t, map[string]string{"a.parquet": flowers, "b.parquet": flowers}), options{}).Train, once+rows)

	for want, files := range map[string]map[string]string{
		"is a folder":                  {"train.csv": orders, "test.csv": orders},
		"part-1.csv has other columns": {"part-0.csv": "a,b,y\n1,2,p\n", "part-1.csv": "b,a,y\n1,2,p\n"},
	} {
		_, err := datasets.Open(t.Context(), folderOf(t, files), options{})
		wantError(t, err, want)
	}
}

func TestNumPyVersion3(t *testing.T) {
	first := readFile(t, "testdata/types.npy")
	third := first[:6] + "\x03\x00" + first[8:10] + "\x00\x00" + first[10:] // the header's length gains two bytes
	wantCSV(t, readText(t, third, options{}), asCSV(t, readText(t, first, options{})))
}
