package orient

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestEverySettingIsSetAsItIsGot(t *testing.T) {
	samples := map[reflect.Type]any{}
	for _, sample := range []any{
		true, 3, float32(0.1), 0.1, []string{"a,b", `"c"`, ""}, []int{3, 5},
		new(0), new(0.0), new(uint64(math.MaxUint64)), new(90 * time.Second),
	} {
		samples[reflect.TypeOf(sample)] = sample
	}
	given := Settings{Arch: "4-8-3", Activation: "hardtanh", Loss: "mse", Optimizer: "sgd", Method: "gaps", Out: "a, b"}
	var copied Settings
	for _, known := range AllSettings() {
		field := given.field(known.Name)
		if (known.Value == "") != (field.Kind() == reflect.Bool) {
			t.Errorf("the help of %s must have a <WORD> if and only if it takes a value", known.Name)
		}
		if field.Kind() != reflect.String {
			field.Set(reflect.ValueOf(samples[field.Type()]))
		}
		if field.IsZero() {
			continue
		}
		if err := copied.Set(known.Name, given.Get(known.Name)); err != nil {
			t.Error(err)
		}
	}
	if !reflect.DeepEqual(copied, given) {
		t.Errorf("%+v came back as %+v", given, copied)
	}
}

func TestSetLeavesOtherCopiesAlone(t *testing.T) {
	base := Settings{Epochs: new(1), Ignore: append(make([]string, 0, 4), "a")}
	one, other := base, base
	err := errors.Join(one.Set("epochs", "2"), one.Set("ignore", "b"), other.Set("ignore", "c"))
	if err != nil || *base.Epochs != 1 || !slices.Equal(one.Ignore, []string{"a", "b"}) {
		t.Errorf("%v: the base has %d epochs, and the copy ignores %q", err, *base.Epochs, one.Ignore)
	}
}

func TestABadSettingIsNamedBeforeAnyDataIsRead(t *testing.T) {
	for name, s := range map[string]Settings{
		"lr":         {LR: -1},
		"validation": {Validation: new(math.NaN())},
		"branches":   {Branches: []int{3, 1}},
		"arch":       {Arch: "4-x"},
		"init":       {Init: "lucky"},
		"device":     {Device: "abacus"},
		"from":       {From: "model", Beta: 2},
		"resume":     {Resume: true},
		"out":        {Out: "same", Report: "same"},
	} {
		_, err := Train(t.Context(), Source("absent.csv"), s)
		if bad, ok := errors.AsType[*SettingError](err); !ok || bad.Name != name {
			t.Errorf("%s: got %v", name, err)
		}
	}
	var s Settings
	for _, bad := range [][2]string{{"epochs", "1.5"}, {"batch", "0"}, {"branches", ""}, {"nothing", "1"}} {
		if !errors.As(s.Set(bad[0], bad[1]), new(*SettingError)) || !reflect.DeepEqual(s, Settings{}) {
			t.Errorf("%q was taken", bad)
		}
	}
}
