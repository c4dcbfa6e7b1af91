package trained_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
	"github.com/orient/orient/sofic/trained"
)

// Three layers are trained to take the majority of three neighbours, and then reduced.
func ExampleLearn() {
	ctx := context.Background()
	learned, err := trained.Learn(ctx, &trained.Lesson{
		Layers:   []cellular.Layer{{A: "2", Z: "0"}, {Offsets: []int{0}}, {Offsets: []int{-1, 0, 1}}},
		Examples: []trained.Example{{Input: "---+-+++--", Output: "----++++--"}},
	}, trained.LearnOptions{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	analysis, err := sofic.Analyze(ctx, learned.Network(), sofic.Options{})
	if err != nil {
		log.Fatal(err)
	}
	reduction, err := cellular.Reduce(ctx, learned.Network(), 1, sofic.Budget{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(learned.LostWindows, *analysis.Layers[2].Entropy, analysis.Pairs[0].Verdict, reduction.After)
	// Output: 0 0.579193702797 conjugate 2
}

func TestLearnsLocalPatterns(t *testing.T) {
	ctx, stride := t.Context(), 2003
	if testing.Short() {
		stride *= 4
	}
	for i, teacher := range must(cellular.NearestNetworks(ctx)) {
		if i%stride != 0 {
			continue
		}
		lesson := &trained.Lesson{}
		for k := range 2 {
			lesson.Layers = append(lesson.Layers, must(teacher.LocalPatterns(ctx, k+1, sofic.Budget{})))
		}
		learned := must(trained.Learn(ctx, lesson, trained.LearnOptions{Seed: uint64(i)}))
		read := must(cellular.Parse(must(json.Marshal(learned))))
		for k, want := range lesson.Layers {
			if got := must(read.LocalPatterns(ctx, k+1, sofic.Budget{})); got.String() != want.String() || !learned.Exact() || learned.Windows > 0 && learned.Margin <= 0 {
				t.Errorf("layer %d is %v with %+v, want %v", k+1, got, learned.Fit, want)
			}
		}
	}
}

func TestLearnsOneLayerFromSequences(t *testing.T) {
	lesson := must(trained.ParseLesson([]byte(`{"layers": [{"offsets": [1]}], "examples": [{"output": "++-+-++"}]}`)))
	learned := must(trained.Learn(t.Context(), lesson, trained.LearnOptions{}))
	if got := must(sofic.Analyze(t.Context(), learned.Network(), sofic.Options{})).Layers[0].Forbidden.Words; fmt.Sprint(got) != "[--]" {
		t.Errorf("%v forbids %v", learned.Layers, got)
	}
}

// No threshold is the exclusive or, so the fit must own up to it, by the figures that the shift confirms.
func TestAnImpossibleLessonIsReported(t *testing.T) {
	lesson := must(trained.ParseLesson([]byte(`{"layers": [{"a": 2, "z": 0, "weights": {}}, {"offsets": [0, 1]}], "examples": [{"input": "--++-", "output": "-+-+-"}]}`)))
	learned := must(trained.Learn(t.Context(), lesson, trained.LearnOptions{Starts: 2}))
	patterns := must(learned.Network().LocalPatterns(t.Context(), 2, sofic.Budget{}))
	saturated := len(patterns.Patterns) << (2 - len(patterns.Offsets))
	if learned.Exact() || learned.Windows != 4 || learned.LostWindows != 4-saturated || (learned.Margin > 0) != (saturated == 4) {
		t.Errorf("%v has the fit %+v", learned.Layers, learned.Fit)
	}
}

func TestBadLessons(t *testing.T) {
	free := `{"a": 2, "z": 0, "weights": {}}`
	for file, want := range map[string]string{
		`{"layers": [` + free + `]}`: "nothing to learn",
		`{"layers": [` + free + `, {"offsets": [0, 1], "patterns": ["- --", "+ -+", "+ +-", "- ++"]}]}`:                         "layer 2: no template",
		`{"layers": [` + free + `, {"offsets": [0]}]}`:                                                                          `layer 2: field "patterns" is missing`,
		`{"layers": [` + free + `, {"offsets": [0]}], "examples": [{"input": "++", "output": "+-"}]}`:                           "example 1: the window +",
		`{"layers": [` + free + `, {"offsets": [0]}], "examples": [{"input": "++", "output": "+"}]}`:                            "one length",
		`{"layers": [` + free + `, {"offsets": [0]}], "examples": [{"input": "10", "output": "10"}]}`:                           "in - and +",
		`{"layers": [` + free + `, {"offsets": [0, 5]}], "examples": [{"input": "++", "output": "++"}]}`:                        "longer",
		`{"layers": [` + free + `, {"offsets": [-40, 40]}], "examples": [{"input": "++", "output": "++"}]}`:                     "`max-windows`",
		`{"layers": [` + free + `, {"offsets": []}], "examples": [{"input": "+", "output": "+"}]}`:                              "layer 2: it is learned",
		`{"layers": [{"offsets": [1]}, {"offsets": [0]}], "examples": [{"input": "+", "output": "+"}]}`:                         "layer 1: it stands for the input",
		`{"layers": [{"a": 2, "z": 1, "weights": {"1": -1}}, {"offsets": [0]}], "examples": [{"input": "--", "output": "++"}]}`: "does not admit",
		string(must(os.ReadFile("../../examples/sofic/example-2.json"))):                                                        "all layers at once",
		`{"layers": [}`: "line 1",
	} {
		lesson, err := trained.ParseLesson([]byte(file))
		if err == nil {
			_, err = trained.Learn(t.Context(), lesson, trained.LearnOptions{})
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}
