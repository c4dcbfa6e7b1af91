package orient

import (
	"encoding/csv"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/orient/orient/internal/setting"
)

// Setting describes one field of [Settings].
type Setting struct {
	Name    string // such as "weight-decay"
	Subject string // the heading that it stands under, such as "Training"
	Help    string
	Value   string // the word that stands for its value in Help, or "" if it is only on or off

	field int
}

// AllSettings lists the settings that have names, in the order of their fields.
func AllSettings() []Setting { return slices.Clone(named) }

var named = readTags()

func readTags() (all []Setting) {
	wordBoundary := regexp.MustCompile(`([a-z])([A-Z])`)
	subject := ""
	for field := range reflect.TypeFor[Settings]().Fields() {
		if field.Name == "_" {
			subject = field.Tag.Get("subject")
		}
		help, ok := field.Tag.Lookup("help")
		if !ok {
			continue
		}
		before, rest, _ := strings.Cut(help, "<")
		value, after, _ := strings.Cut(rest, ">")
		name := strings.ToLower(wordBoundary.ReplaceAllString(field.Name, "$1-$2"))
		all = append(all, Setting{name, subject, before + value + after, value, field.Index[0]})
	}
	return all
}

// field returns the field of a name, which is not valid if there is none.
func (s *Settings) field(name string) reflect.Value {
	for _, known := range named {
		if known.Name == name {
			return reflect.ValueOf(s).Elem().Field(known.field)
		}
	}
	return reflect.Value{}
}

// Set gives the named setting a value, written as on the command line. A list is added to, as by a repeated flag.
// Set never writes through a pointer or into a list, so it leaves other copies of s as they were.
func (s *Settings) Set(name, text string) error {
	field := s.field(name)
	if !field.IsValid() {
		return &SettingError{Name: name, Message: fmt.Sprintf("there is no setting %q", name)}
	}
	value, err := parseValue(field.Type(), text)
	if err != nil {
		return setting.Errorf("`%s` cannot be %q: %v", name, text, err)
	}
	if err := checkValue(name, value); err != nil {
		return err
	}
	if field.Kind() == reflect.Slice {
		value = reflect.AppendSlice(field.Slice3(0, field.Len(), field.Len()), value)
	}
	field.Set(value)
	return nil
}

// Get returns the named setting as [Settings.Set] reads it, or "" if it is not given.
func (s Settings) Get(name string) string {
	field := s.field(name)
	if !field.IsValid() || field.IsZero() {
		return ""
	}
	if field.Kind() != reflect.Slice {
		return fmt.Sprint(reflect.Indirect(field))
	}
	var items []string
	for _, item := range field.Seq2() {
		items = append(items, fmt.Sprint(item))
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{items}) // a Builder cannot fail
	return strings.TrimSuffix(line.String(), "\n")
}

// parseValue reads a value of a setting's type. The items of a list are a line of CSV.
func parseValue(t reflect.Type, text string) (reflect.Value, error) {
	switch t.Kind() {
	case reflect.Pointer:
		value, err := parseValue(t.Elem(), text)
		pointer := reflect.New(t.Elem())
		pointer.Elem().Set(value)
		return pointer, err
	case reflect.Slice:
		list := reflect.Zero(t)
		if text == "" && t.Elem().Kind() == reflect.String {
			return list, nil
		}
		items, err := csv.NewReader(strings.NewReader(text)).Read()
		if err != nil {
			return list, fmt.Errorf("give a list with commas between its items (%w)", err)
		}
		for _, item := range items {
			value, err := parseValue(t.Elem(), item)
			if err != nil {
				return list, err
			}
			list = reflect.Append(list, value)
		}
		return list, nil
	}
	value, want, err := parseScalar(t, text)
	if err != nil {
		return reflect.Zero(t), fmt.Errorf("give %s", want)
	}
	return reflect.ValueOf(value).Convert(t), nil
}

// parseScalar also says what it wanted, for when it fails.
func parseScalar(t reflect.Type, text string) (value any, want string, err error) {
	switch reflect.Zero(t).Interface().(type) {
	case bool:
		value, err = strconv.ParseBool(text)
		return value, "true or false", err
	case int:
		value, err = strconv.ParseInt(text, 0, t.Bits())
		return value, "a whole number", err
	case uint64:
		value, err = strconv.ParseUint(text, 0, t.Bits())
		return value, "a whole number, 0 or more", err
	case float32, float64:
		value, err = strconv.ParseFloat(text, t.Bits())
		return value, "a number, such as 0.5", err
	case time.Duration:
		value, err = time.ParseDuration(text)
		return value, "a time, such as 30s or 5m", err
	}
	return text, "", nil
}
