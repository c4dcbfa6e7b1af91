package table

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// workbook is what the sheets of an xlsx file share.
//
// The parts are decoded with encoding/xml. The spreadsheet libraries give a cell's type and the merged ranges
// only by holding the whole sheet, which more than doubles the time, and their streams give neither.
type workbook struct {
	in       *input
	parts    map[string]*zip.File // by name in lower case
	sheets   []sheetEntry
	strings  []string  // the texts that cells refer to by number
	displays []display // of each style
	from1904 bool      // serial numbers count days from 1904, and not 1900
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"` // "hidden" or "veryHidden" unless it is shown
	ID    string `xml:"id,attr"`
	part  string
}

// relation points from one part to another.
type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

func (in *input) openWorkbook() (*workbook, error) {
	archive, err := in.archive()
	if err != nil {
		return nil, err
	}
	b := &workbook{in: in, parts: map[string]*zip.File{}}
	for _, member := range archive.File {
		b.parts[strings.ToLower(strings.ReplaceAll(member.Name, `\`, "/"))] = member
	}
	if err := b.read(); err != nil {
		return nil, damaged("xlsx", err)
	}
	return b, nil
}

func (b *workbook) read() error {
	root, _ := b.relations("") // some writers leave it out, and use the usual name
	part := cmp.Or(root["officeDocument"], "xl/workbook.xml")
	var book struct {
		Sheets     []sheetEntry `xml:"sheets>sheet"`
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
	}
	if err := b.decode(part, &book); err != nil {
		return err
	}
	related, err := b.relations(part)
	if err != nil {
		return err
	}
	b.sheets, b.from1904 = book.Sheets, book.Properties.From1904
	for i := range b.sheets {
		b.sheets[i].part = related[b.sheets[i].ID]
	}
	return cmp.Or(b.readStrings(cmp.Or(related["sharedStrings"], "xl/sharedstrings.xml")),
		b.readStyles(cmp.Or(related["styles"], "xl/styles.xml")))
}

// relations returns the parts that a part points to, both by ID and by the last word of their type.
func (b *workbook) relations(part string) (map[string]string, error) {
	folder, name := path.Split(part)
	var list struct {
		Relations []relation `xml:"Relationship"`
	}
	err := b.decode(folder+"_rels/"+name+".rels", &list)
	related := map[string]string{}
	for _, r := range list.Relations {
		target, absolute := strings.CutPrefix(strings.ToLower(r.Target), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		related[r.ID], related[path.Base(r.Type)] = target, target
	}
	return related, err
}

func (b *workbook) open(part string) (*bufio.Reader, error) {
	if b.parts[part] == nil {
		return nil, fmt.Errorf("it has no part %s", Quote(part))
	}
	r, err := b.parts[part].Open()
	return b.in.bufferOf(r, int(min(b.parts[part].UncompressedSize64, bufferSize))), err
}

func (b *workbook) decoder(part string) (*xml.Decoder, error) {
	r, err := b.open(part)
	if err != nil {
		return nil, err
	}
	d := xml.NewDecoder(r)
	d.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		charset, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return charset.NewDecoder().Reader(r), nil
	}
	return d, nil
}

func (b *workbook) decode(part string, value any) error {
	d, err := b.decoder(part)
	if err != nil {
		return err
	}
	return d.Decode(value)
}

func (b *workbook) readStrings(part string) error {
	if b.parts[part] == nil {
		return nil
	}
	d, err := b.decoder(part)
	for err == nil {
		var token xml.Token
		token, err = d.RawToken()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "si" {
			var text []byte
			text, err = appendContent(nil, d, "si")
			b.strings = append(b.strings, string(text))
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// escapedCharacter is how a spreadsheet stores one that XML cannot hold, such as _x000D_.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// appendContent appends the value or text of the element just opened, less any formula or phonetic reading.
func appendContent(text []byte, d *xml.Decoder, element string) ([]byte, error) {
	start, wanted, phonetic := len(text), false, false
	for {
		token, err := d.RawToken()
		if errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			phonetic = phonetic || token.Name.Local == "rPh"
			wanted = !phonetic && (token.Name.Local == "v" || token.Name.Local == "t")
		case xml.CharData:
			if wanted {
				text = append(text, token...)
			}
		case xml.EndElement:
			if token.Name.Local == element {
				return append(text[:start], unescape(text[start:])...), nil
			}
			wanted, phonetic = false, phonetic && token.Name.Local != "rPh"
		}
	}
}

func unescape(text []byte) []byte {
	if !strings.Contains(string(text), "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllFunc(text, func(escape []byte) []byte {
		code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
		return []byte(string(rune(code)))
	})
}

func (b *workbook) readStyles(part string) error {
	if b.parts[part] == nil {
		return nil
	}
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []format `xml:"numFmts>numFmt"`
		Styles  []format `xml:"cellXfs>xf"`
	}
	err := b.decode(part, &styles)
	custom := map[int]display{}
	for _, f := range styles.Formats {
		custom[f.ID] = displayOf(f.Code)
	}
	for _, style := range styles.Styles {
		shown, ok := custom[style.ID]
		if !ok {
			shown = builtInDisplay(style.ID)
		}
		b.displays = append(b.displays, shown)
	}
	return err
}

var (
	// literalInFormat matches what a number format prints as it stands, and its colours and locales.
	literalInFormat = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general|standard)`)
	elapsedInFormat = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
)

// display is what a number format shows a number as.
type display uint8

const (
	asNumber   display = iota
	asInstant          // a date or a time of day
	asDuration         // as in [h]:mm
)

func displayOf(code string) display {
	fields := literalInFormat.ReplaceAllString(code, "")
	hasDigits := strings.ContainsAny(strings.Split(fields, ".")[0], "0#") // as in 0.0 m; but ss.000 is a time
	switch {
	case elapsedInFormat.MatchString(code):
		return asDuration
	case strings.ContainsAny(fields, "ymdhsYMDHS") && !hasDigits:
		return asInstant
	}
	return asNumber
}

// builtInDisplay is displayOf for the formats that ECMA-376 numbers, the East Asian and Thai ones included.
func builtInDisplay(id int) display {
	switch {
	case id == 46, id == 79:
		return asDuration
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id == 45, id == 47, id >= 50 && id <= 58, id >= 71 && id <= 81:
		return asInstant
	}
	return asNumber
}
