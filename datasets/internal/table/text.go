package table

import (
	"bytes"
	"errors"
	"regexp"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/orient/orient/internal/setting"
)

var (
	markupStart = regexp.MustCompile(`(?i)^(<!doctype|<html|<\?xml|\[\s*[\[{]|\[$|\{\s*"|\{$)`)
	arffStart   = regexp.MustCompile(`(?i)^@(relation|attribute)\s`)
)

func (t *Table) openText(format string, opts Options) error {
	t.Unit = "line"
	charset, name, err := t.in.charset(opts.Encoding)
	if err != nil {
		return err
	}
	// Formats are told apart on a copy of the first bytes, since LIBSVM is read twice.
	head, _ := t.in.Peek(bufferSize)
	if format == "" {
		if format, err = textFormat(newLines(bytes.NewReader(head), charset, opts.Skip)); err != nil {
			return err
		}
	}
	text := newLines(t.in, charset, opts.Skip)
	switch t.Format = format; format {
	case "libsvm":
		err = t.openLIBSVM(charset, opts)
	case "arff":
		err = t.openARFF(text, opts)
	default:
		err = t.openDelimited(text, opts)
	}
	finish := t.finish
	t.finish = func() {
		finish()
		if name != "" {
			t.about = append(t.about, name)
		}
		if text.firstLegacy > 0 {
			t.notef("line %d is not UTF-8 and was read as Windows-1252; if names look wrong, pass `encoding`", text.firstLegacy)
		}
	}
	return err
}

// CheckEncoding returns an error unless name is an encoding's label on the web.
func CheckEncoding(name string) error {
	if _, err := htmlindex.Get(name); err != nil {
		return setting.Errorf("`encoding` %q is unknown; try utf-8, utf-16le, windows-1251, shift_jis or gbk", name)
	}
	return nil
}

// charset returns the encoding of the text, or nil for UTF-8 and Windows-1252, which are told apart line by line.
func (in *input) charset(name string) (encoding.Encoding, string, error) {
	head, _ := in.Peek(512)
	var zeros [2]int // at even and at odd places: Latin text in UTF-16 has one in each pair
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case in.startsWith("\xff\xfe\x00\x00"), in.startsWith("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), "UTF-32", nil
	case in.startsWith("\xff\xfe"), in.startsWith("\xfe\xff"):
		return utf.UTF16(utf.LittleEndian, utf.UseBOM), "UTF-16", nil
	case name != "" && !in.startsWith("\xef\xbb\xbf"):
		charset, err := htmlindex.Get(name)
		return charset, name, err
	case zeros[1] > len(head)/4 && zeros[0] < zeros[1]/8:
		return utf.UTF16(utf.LittleEndian, utf.IgnoreBOM), "UTF-16", nil
	case zeros[0] > len(head)/4 && zeros[1] < zeros[0]/8:
		return utf.UTF16(utf.BigEndian, utf.IgnoreBOM), "UTF-16", nil
	}
	return nil, "", nil
}

func isControl(r rune) bool { return r < '\t' || r > '\r' && r < '\x1a' }

// textFormat tells the text formats apart by their first lines.
func textFormat(text *lines) (string, error) {
	var first, widest []byte
	size, controls, declares := 0, 0, false
	for line, err := text.next(); err == nil; line, err = text.next() {
		size += len(line)
		for _, c := range line {
			if isControl(rune(c)) {
				controls++
			}
		}
		if line = trim(line); len(line) == 0 || line[0] == '%' || line[0] == '#' {
			continue
		}
		declares = declares || line[0] == '@' && arffStart.Match(line)
		if first == nil {
			first = bytes.Clone(line)
		}
		if widest == nil && bytes.ContainsAny(line, " \t") { // a LIBSVM row of zeros is a bare label
			widest = bytes.Clone(line)
		}
	}
	switch {
	case controls > 2+size/32:
		return "", errors.New("this is not text, nor xlsx, Parquet or npz; if it is text in a rare encoding, pass `encoding`")
	case markupStart.Match(first):
		return "", errors.New("this looks like JSON, HTML or XML; convert it to CSV or, if it is CSV, pass `format` csv")
	case declares, first == nil && size > bufferSize/2:
		return "arff", nil
	case looksLikeLIBSVM(first, widest):
		return "libsvm", nil
	}
	return "csv", nil
}
