package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
)

// Create opens a file that is written bit by bit, such as a log. Like [os.Create] it empties the file, unless
// the path names one that the process was given open, as /dev/stdout does. That is written where it stands.
func Create(path string) (io.WriteCloser, error) {
	switch descriptor(path) {
	case "":
		return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	case "1":
		return keptOpen{os.Stdout}, nil
	case "2":
		return keptOpen{os.Stderr}, nil
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }

var descriptorFolder = regexp.MustCompile(`^/(dev|proc/\d+(/task/\d+)?)/fd$`)

// descriptor returns the number of the open file that path leads to through any links, or "" if it is no such path.
func descriptor(path string) string {
	const mostLinks = 40
	for range mostLinks {
		folder, _ := filepath.Abs(filepath.Dir(path))
		folder, _ = filepath.EvalSymlinks(folder)
		if descriptorFolder.MatchString(folder) {
			return filepath.Base(path)
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = target
		if !filepath.IsAbs(target) {
			path = filepath.Join(folder, target)
		}
	}
	return ""
}
