//go:build standin && !gorgoniacu

package cuda

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orient/orient/graph/conformance"
)

// The faults are planted in one copy of the kernels, and STANDIN_FAULT picks one as they run.
var faults = []struct{ name, file, right, wrong, symptom string }{
	{"none", "", "", "", ""},
	{"slope", "common.cuh", "(1.f - y * y)", "(1.f - y * y * (FAULT ? 1.001f : 1.f))", "gradient"},
	{"barrier in tile", "tile.cuh", "__syncthreads(); // the slices", "if (!FAULT) __syncthreads(); //", "want"},
	{"barrier in product", "product.cuh", "buffer = BUFFER - buffer", "buffer = FAULT ? 0 : BUFFER - buffer", "want"},
	{"tied weights", "tile.cuh", "op.flag & adds", "(op.flag & adds && !FAULT)", "gradient of W"},
	{"cursor", "update.cuh", "step + 1;", "step + !FAULT;", "trained weights"},
	{"alignment", "common.cuh", "whole(cols % 4 == 0)", "whole(cols % 4 == 0 || (FAULT && col + 4 <= cols))", "MISALIGNED"},
	{"overrun", "wide.cuh", "cell < rows * (inputs + outputs)", "cell < (rows + 9000 * FAULT) * (inputs + outputs)", "SIGSEGV"},
}

func TestPlantedFaultsFailTheSuite(t *testing.T) {
	if os.Getenv("STANDIN_FAULT") != "" { // in the child
		t.Setenv("STANDIN_PROCESSORS", "4")
		cases := conformance.Cases()
		for _, c := range []conformance.Case{cases[2], cases[15]} {
			must(t, c.Check(Backend{}, reference), c.Check(Backend{Wide: true, NoCuBLAS: true}, reference))
		}
		return
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("internal/kernels")))
	for _, f := range faults[1:] {
		path := filepath.Join(dir, f.file)
		source, err := os.ReadFile(path)
		if must(t, err); strings.Count(string(source), f.right) != 1 {
			t.Fatalf("%s does not have %q once", f.file, f.right)
		}
		chosen := `([] { static const bool on = !strcmp(getenv("STANDIN_FAULT"), "` + f.name + `"); return on; }())`
		planted := strings.Replace(string(source), f.right, strings.ReplaceAll(f.wrong, "FAULT", chosen), 1)
		must(t, os.WriteFile(path, []byte(planted), 0o644))
	}
	if log, err := exec.Command("testdata/standin/build.sh", dir, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	for _, f := range faults {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "LD_LIBRARY_PATH="+dir, "STANDIN_FAULT="+f.name)
		log, err := child.CombinedOutput()
		if (err == nil) != (f.name == "none") || !strings.Contains(string(log), f.symptom) {
			t.Errorf("with the fault %q the suite gave %v:\n%.2000s", f.name, err, log)
		}
	}
}
