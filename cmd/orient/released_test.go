package main

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/orient/orient/cuda"
)

func TestReleasedFlagsAreStillTaken(t *testing.T) {
	for line := range strings.Lines(contents(t, "testdata/released/flags.txt")) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		command, flags, _ := strings.Cut(line, ": ")
		cmd, rest, err := rootCommand(newConsole(nil, io.Discard, io.Discard)).Find(strings.Fields(command))
		if err != nil || len(rest) > 0 {
			t.Fatalf("there is no command %q: %v", command, err)
		}
		for flag := range strings.FieldsSeq(flags) {
			// A flag with a value must also take it as the next word.
			err := cmd.ParseFlags(strings.SplitN(flag, "=", 2))
			if err != nil || cmd.Flags().NArg() > 0 {
				t.Errorf("%s no longer takes %s: %v", command, flag, err)
			}
		}
	}
}

func TestReleasedJSONFieldsAreStillGiven(t *testing.T) {
	runs := strings.Split(contents(t, "testdata/released/fields.txt"), "\n$ ")[1:]
	inCopyOfExamples(t)
	input := new(bytes.Buffer)
	for _, text := range runs {
		line, fields, _ := strings.Cut(text, "\n")
		if line == "sofic census" && testing.Short() {
			continue
		}
		var stdout, stderr bytes.Buffer
		var result any
		status := run(t.Context(), append(strings.Fields(line), "--json"), input, &stdout, &stderr)
		if err := json.Unmarshal(stdout.Bytes(), &result); status != 0 || err != nil {
			t.Fatalf("%s: status %d, %v\n%s", line, status, err, &stderr)
		}
		input = &stdout
		given := map[string]bool{}
		addFields(given, "", result)
		if _, err := cuda.Devices(); err == nil && strings.HasPrefix(line, "devices") {
			given["reason:text"] = true // it says why no GPU is listed, and this machine has one
		}
		for field := range strings.FieldsSeq(fields + " warnings:list") {
			if !given[field] {
				t.Errorf("%s does not give %s", line, field)
			}
		}
	}
}

// addFields adds the path of a JSON value, and of all that it holds, both bare and with its type.
func addFields(fields map[string]bool, path string, value any) {
	kind := "null"
	switch value := value.(type) {
	case map[string]any:
		kind = "object"
		for name, inner := range value {
			addFields(fields, strings.TrimPrefix(path+"."+name, "."), inner)
		}
	case []any:
		kind = "list"
		for _, item := range value {
			addFields(fields, path+"[]", item)
		}
	case string:
		kind = "text"
	case float64:
		kind = "number"
	case bool:
		kind = "bool"
	}
	fields[path], fields[path+":"+kind] = true, true
}
