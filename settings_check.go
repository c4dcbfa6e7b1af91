package orient

import (
	"cmp"
	"encoding"
	"errors"
	"reflect"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/setting"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
	"github.com/orient/orient/models/train"
)

// SettingError says that the settings are wrong whatever the data: one is out of its range, or two contradict each
// other. Its Name is that of the setting at fault.
type SettingError = setting.Error

// Check returns a [SettingError] for a setting that no job could use. Every job calls it before any work is done.
func (s Settings) Check() error {
	for _, known := range named {
		field := s.field(known.Name)
		if field.IsZero() {
			continue
		}
		if err := checkValue(known.Name, field); err != nil {
			return err
		}
	}
	if err := s.reading().Validate(); err != nil {
		return setting.Errorf("%v", err)
	}
	_, err := train.ParseClassWeights(s.ClassWeight...)
	switch {
	case err != nil:
		return setting.Errorf("in `class-weight`, %v", err)
	case s.Resume && s.Checkpoint == "":
		return setting.Errorf("`resume` needs the checkpoint's file; give it with `checkpoint`")
	case s.TF32 && s.NoCublas:
		return setting.Errorf("`tf32` needs cuBLAS; drop it or `no-cublas`")
	}
	return s.exclude("steps", "epochs")
}

// checkValue holds a value that was given to the range or the words of its setting.
func checkValue(name string, value reflect.Value) error {
	value = reflect.Indirect(value)
	switch {
	case value.CanInt():
		return setting.Check(name, value.Int())
	case value.Kind() == reflect.Float32:
		return setting.Check(name, float32(value.Float()))
	case value.CanFloat():
		return setting.Check(name, value.Float())
	case value.Kind() == reflect.Slice:
		for _, item := range value.Seq2() {
			if err := checkValue(name, item); err != nil {
				return err
			}
		}
	case value.Kind() == reflect.String:
		if err := checkWord(name, value.String()); err != nil {
			return setting.Errorf("`%s` cannot be %q: %v", name, value, err)
		}
	}
	return nil
}

// checkWord is for the settings whose text stands for a value of some other type.
func checkWord(name, text string) (err error) {
	switch name {
	case "arch":
		_, err = models.ParseArchitecture(text)
	case "activation":
		if word[graph.Activation](text) == graph.Linear {
			err = errors.New("choose tanh, hardtanh, relu or sigmoid")
		}
	case "device":
		if text == "" { // any other fault is found where the device is opened
			err = errors.New("choose auto, cpu, cuda, cuda:N or tape")
		}
	case "loss":
		err = new(graph.Loss).UnmarshalText([]byte(text))
	case "optimizer":
		err = new(graph.Method).UnmarshalText([]byte(text))
	case "sparse":
		err = new(train.Sparsity).UnmarshalText([]byte(text))
	case "method":
		err = new(orientation.Method).UnmarshalText([]byte(text))
	}
	return err
}

// word returns the value that a checked setting names, which is zero if the setting is not given.
func word[T any, Pointer interface {
	*T
	encoding.TextUnmarshaler
}](text string) (value T) {
	_ = Pointer(&value).UnmarshalText([]byte(text))
	return value
}

func (s Settings) activation() graph.Activation {
	return cmp.Or(word[graph.Activation](s.Activation), graph.Tanh)
}

// checkConstructible refuses an activation that the weights of a construction would not suit.
func (s Settings) checkConstructible(what string) error {
	if s.activation().Saturates() {
		return nil
	}
	return setting.Errorf("`activation` %s is for random weights, and %s needs tanh or hardtanh", s.Activation, what)
}

// architecture returns the checked Arch, or nil if it is not given.
func (s Settings) architecture() models.Architecture {
	a, _ := models.ParseArchitecture(s.Arch)
	return a
}

// exclude returns an error if the first setting is given together with any of the others.
func (s Settings) exclude(first string, others ...string) error {
	for _, other := range others {
		if s.Get(first) != "" && s.Get(other) != "" {
			return setting.Errorf("`%s` and `%s` cannot be given together; drop one of them", first, other)
		}
	}
	return nil
}
