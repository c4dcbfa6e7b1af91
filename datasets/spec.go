package datasets

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// IsSpec reports whether source names a generated problem rather than a file.
// A file called cubes is reached as ./cubes.
func IsSpec(source string) bool {
	name, _, _ := strings.Cut(source, ":")
	return name == "cubes" || name == "sparse"
}

func generate(ctx context.Context, spec string, o Options) (*Problem, error) {
	if strings.HasPrefix(spec, "sparse") {
		s := SparseClusters(1000, 64)
		_, err := parseSpec(spec, map[string]any{
			"clusters": &s.Clusters, "dim": &s.Dim, "classes": &s.Classes,
			"samples": &s.Samples, "test": &s.Test, "radius": &s.Radius, "seed": &s.Seed,
		})
		if err != nil {
			return nil, err
		}
		return s.generate(ctx, o)
	}
	c := NestedCubes(4, 2)
	given, err := parseSpec(spec, map[string]any{
		"dim": &c.Dim, "levels": &c.Levels, "rotate": &c.Rotate,
		"samples": &c.Samples, "test": &c.Test, "radius": &c.Radius, "seed": &c.Seed,
	})
	if err != nil {
		return nil, err
	}
	if !given["radius"] {
		c.Radius = NestedCubes(c.Dim, c.Levels).Radius
	}
	return c.generate(ctx, o)
}

// classesOf returns how many classes a generated problem keeps of those it has.
func (o Options) classesOf(classes int) int {
	if o.Label == "none" {
		return 0
	}
	return classes
}

// parseSpec stores each key=value of spec through the pointer that fields has for the key.
func parseSpec(spec string, fields map[string]any) (given map[string]bool, err error) {
	given = map[string]bool{}
	_, settings, _ := strings.Cut(spec, ":")
	for setting := range strings.FieldsFuncSeq(settings, func(r rune) bool { return r == ',' }) {
		key, value, _ := strings.Cut(setting, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		want := "a whole number"
		switch field := fields[key].(type) {
		case *int:
			*field, err = strconv.Atoi(value)
		case *uint64:
			*field, err = strconv.ParseUint(value, 10, 64)
			want += " from 0 up"
		case *float64:
			*field, err = strconv.ParseFloat(value, 64)
			want = "a number"
		default:
			return nil, fmt.Errorf("%s: unknown key %q; the keys are %s", spec, key, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s must be %s, not %q", spec, key, want, value)
		}
		if given[key] {
			return nil, fmt.Errorf("%s: %s is given twice", spec, key)
		}
		given[key] = true
	}
	return given, nil
}
