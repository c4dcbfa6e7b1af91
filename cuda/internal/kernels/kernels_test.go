package kernels

import (
	"os"
	"path/filepath"
	"testing"
)

func TestThePTXIsCurrent(t *testing.T) {
	if err := CheckCurrent(os.DirFS(".")); err != nil {
		t.Error(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "tile.cuh"), []byte("// changed"), 0o644); err != nil {
		t.Fatal(err)
	}
	if CheckCurrent(os.DirFS(dir)) == nil {
		t.Error("a changed source went unnoticed")
	}
}
