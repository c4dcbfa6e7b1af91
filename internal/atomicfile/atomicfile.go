// Package atomicfile replaces a file so that a crash, a full disk or a failed
// writer leaves either the old contents or the new, never a mixture.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what write produces. A symbolic link is
// followed, an existing file keeps its permissions, and a device, a pipe or a
// file that the process was given open, such as /dev/stdout, is written to directly.
func Write(path string, write func(io.Writer) error) error {
	return explain(path, replace(path, write))
}

// Check reports whether Write could create path, so that long work fails before it begins.
func Check(path string) error {
	target, old := resolve(path)
	if isStream(path, old) {
		return nil
	}
	f, err := createBeside(target, old)
	if err != nil {
		return explain(path, err)
	}
	return explain(path, errors.Join(f.Close(), os.Remove(f.Name())))
}

func replace(path string, write func(io.Writer) error) error {
	target, old := resolve(path)
	if isStream(path, old) {
		f, err := Create(path)
		if err != nil {
			return err
		}
		return errors.Join(fill(f, write), f.Close())
	}
	f, err := createBeside(target, old)
	if err != nil {
		return err
	}
	if err = fill(f, write); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), target)
	}
	if err != nil {
		_ = os.Remove(f.Name()) // the first error is the one to report
	}
	return err
}

// resolve follows links to the file to replace; old is nil if there is none yet.
func resolve(path string) (target string, old fs.FileInfo) {
	old, _ = os.Stat(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, old
	}
	return path, old
}

// IsStream reports whether [Write] would write to path directly, and so add to what was written before.
func IsStream(path string) bool {
	_, old := resolve(path)
	return isStream(path, old)
}

func isStream(path string, info fs.FileInfo) bool {
	return info != nil && !info.IsDir() && (!info.Mode().IsRegular() || descriptor(path) != "")
}

// createBeside opens a temporary file in target's folder, where a rename is atomic.
func createBeside(target string, old fs.FileInfo) (*os.File, error) {
	mode := fs.FileMode(0o666)
	if old != nil {
		if old.IsDir() {
			return nil, errors.New("it is a folder")
		}
		mode = old.Mode().Perm()
	}
	name := filepath.Join(filepath.Dir(target), ".orient-"+rand.Text()[:8]+".tmp")
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

func fill(f io.Writer, write func(io.Writer) error) error {
	w := bufio.NewWriterSize(f, 1<<16)
	if err := write(w); err != nil {
		return err
	}
	return w.Flush()
}

// explain names the user's path in place of the temporary one.
func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w; choose a file in a writable folder with free space", path, cause.Err)
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
