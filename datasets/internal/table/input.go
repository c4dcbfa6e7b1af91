package table

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/orient/orient/internal/memory"
)

const bufferSize = 64 << 10

// input is the bytes of a file, after decompression.
type input struct {
	*bufio.Reader
	ctx         context.Context
	file        *io.SectionReader // the same bytes, if they can be read in any order
	compression []string
	cleanups    []func()
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func newInput(ctx context.Context, r io.Reader) *input {
	in := &input{ctx: ctx}
	if f, ok := r.(*os.File); ok {
		info, statErr := f.Stat()
		at, seekErr := f.Seek(0, io.SeekCurrent)
		if statErr == nil && seekErr == nil && info.Mode().IsRegular() && info.Size() > at {
			in.file = io.NewSectionReader(f, at, info.Size()-at)
		}
	}
	if in.file == nil {
		// A pipe may block for ever, so read it aside, where cancelling need not wait for it.
		source := readerFunc(r.Read) // hides any WriteTo, which may copy all its bytes at once
		out, feed := io.Pipe()
		go func() { _, err := io.Copy(feed, source); feed.CloseWithError(err) }()
		stop := context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })
		in.cleanups = append(in.cleanups, func() { stop(); _ = out.Close() })
		r = out
	}
	in.Reader = in.buffer(r)
	return in
}

// buffer returns a reader that stops when the context is cancelled, and that
// repeats its first error so that a Peek cannot swallow it.
func (in *input) buffer(r io.Reader) *bufio.Reader {
	var err error
	return bufio.NewReaderSize(readerFunc(func(p []byte) (n int, _ error) {
		if err == nil {
			err = in.ctx.Err()
		}
		if err == nil {
			n, err = r.Read(p)
		}
		return n, err
	}), bufferSize)
}

func (in *input) close() {
	for _, cleanup := range slices.Backward(in.cleanups) {
		cleanup()
	}
}

func (in *input) startsWith(magic string) bool {
	head, _ := in.Peek(len(magic))
	return string(head) == magic
}

func (in *input) decompress() error {
	if _, err := in.Peek(1); errors.Is(err, io.EOF) {
		return errEmpty
	} else if err != nil {
		return err
	}
	if !in.startsWith("\x1f\x8b") {
		return nil
	}
	var packed, unpacked int64
	source := in.Reader
	z, err := gzip.NewReader(readerFunc(func(p []byte) (int, error) {
		n, err := source.Read(p)
		packed += int64(n)
		return n, err
	}))
	if err != nil {
		return damaged("gzip", err)
	}
	in.file, in.compression = nil, []string{"gzip"}
	in.Reader = in.buffer(readerFunc(func(p []byte) (int, error) {
		n, err := z.Read(p)
		if err != nil && !errors.Is(err, io.EOF) {
			return n, damaged("gzip", err)
		}
		unpacked += int64(n)
		if tooLarge := checkExpansion(packed, float64(unpacked)); tooLarge != nil {
			return n, tooLarge
		}
		return n, err
	}))
	return nil
}

func checkExpansion(packed int64, unpacked float64) error {
	if unpacked <= max(freeBytes, MaxExpansion*float64(packed)) {
		return nil
	}
	return fmt.Errorf("%s of it decompress to %s, over the limit of %d times; if that is right, store it uncompressed",
		memory.Format(float64(packed)), memory.Format(unpacked), MaxExpansion)
}

// seekable returns the input for reading in any order, by way of a temporary
// file if it is a stream. Nothing may have been read yet.
func (in *input) seekable() (*io.SectionReader, error) {
	if in.file == nil {
		file, err := in.spool(in.Reader)
		if err != nil {
			return nil, err
		}
		in.file = file
	}
	return io.NewSectionReader(in.file, 0, in.file.Size()), nil
}

func (in *input) spool(r io.Reader) (*io.SectionReader, error) {
	f, err := os.CreateTemp("", "orient-data-")
	if err != nil {
		return nil, fmt.Errorf("this format needs a temporary copy: %w", err)
	}
	_ = os.Remove(f.Name()) // where an open file can be removed, not even a crash leaves it behind
	in.cleanups = append(in.cleanups, func() { _, _ = f.Close(), os.Remove(f.Name()) })
	size, err := io.Copy(f, r)
	return io.NewSectionReader(f, 0, size), err
}

// archive opens the input as a zip file. Its reader holds each member to its stated size.
func (in *input) archive() (*zip.Reader, error) {
	file, err := in.seekable()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, damaged("zip", err)
	}
	unpacked := 0.0
	for _, member := range archive.File {
		unpacked += float64(member.UncompressedSize64)
	}
	return archive, checkExpansion(file.Size(), unpacked)
}

// binaryFormat names the format by its first bytes; "" means some kind of text.
func (in *input) binaryFormat() (string, error) {
	head, _ := in.Peek(64)
	switch {
	case in.startsWith("PAR1") && bytes.ContainsFunc(head, isControl):
		return "parquet", nil
	case in.startsWith("\x93NUMPY"):
		return "npy", nil
	case in.startsWith("\xd0\xcf\x11\xe0"):
		return "", errors.New("this is an old or password-protected Excel file; save it as plain .xlsx or as CSV")
	case in.startsWith("\x28\xb5\x2f\xfd"), in.startsWith("\xfd7zXZ"), bytes.HasPrefix(head, []byte("BZh")) && bytes.Contains(head, []byte("1AY&SY")):
		return "", errors.New("this is compressed, but not by gzip; decompress it, or pipe it in and read -")
	case !in.startsWith("PK\x03\x04"):
		return "", nil
	}
	archive, err := in.archive()
	if err != nil {
		return "", err
	}
	for _, member := range archive.File {
		if strings.HasPrefix(member.Name, "xl/") {
			return "xlsx", nil
		} else if strings.HasSuffix(member.Name, ".npy") {
			return "npz", nil
		}
	}
	return "", errors.New("this zip archive is neither xlsx nor npz; unzip it, or save it as one of those or as CSV")
}
