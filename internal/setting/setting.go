// Package setting lets the library speak of its settings without knowing that there is a command.
//
// A message names a setting in backquotes, by the name of its flag without the dashes:
//
//	fmt.Errorf("column %q is empty; name another with `label`", name)
//
// The command passes all that it prints through [AsFlags], so its user reads --label. Since the name
// is part of the text, this holds for notes and warnings too, and however an error is wrapped.
package setting

import (
	"fmt"
	"regexp"
)

// Error says that the settings themselves are wrong, whatever the data: one is out of its range, or two
// contradict each other. The command reports it as bad usage.
type Error struct {
	Name    string // the setting at fault, such as "weight-decay"
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [Error] about the first setting that its message names.
func Errorf(format string, args ...any) error {
	e := &Error{Message: fmt.Sprintf(format, args...)}
	for _, match := range quotedOrNamed.FindAllStringSubmatch(e.Message, -1) {
		if e.Name == "" {
			e.Name = match[1]
		}
	}
	return e
}

// quotedOrNamed matches text in double quotes, which is the user's own, or else the name of a setting.
var quotedOrNamed = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + "`([a-z][a-z0-9-]*)`")

// AsFlags returns a message with each setting that it names written as a flag.
func AsFlags(message string) string {
	return quotedOrNamed.ReplaceAllStringFunc(message, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return "--" + match[1:len(match)-1]
	})
}
