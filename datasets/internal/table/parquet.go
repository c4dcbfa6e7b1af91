package table

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// parquetColumn reads the values of one column, a page at a time, through all row groups.
type parquetColumn struct {
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	room   [64]parquet.Value
	ready  []parquet.Value
	write  func([]byte, parquet.Value) []byte
}

func (t *Table) openParquet(Options) error {
	source, err := t.in.seekable()
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(source, source.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damaged("Parquet", err)
	}
	unpacked := 0.0
	for _, group := range file.Metadata().RowGroups {
		unpacked += float64(group.TotalByteSize)
	}
	if err := checkExpansion(source.Size(), unpacked); err != nil {
		return err
	}
	// pandas stores a frame's index after its columns, where it would pass for the class.
	var pandas struct {
		Index []any `json:"index_columns"`
	}
	metadata, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(metadata), &pandas)
	var columns []*parquetColumn
	for _, c := range file.Root().Columns() {
		if slices.Contains(pandas.Index, any(c.Name())) {
			t.notef("left out %s, the index of the pandas frame; reset_index() keeps it as a column", Quote(c.Name()))
			continue
		}
		kind, write := parquetType(c)
		column := &parquetColumn{write: write}
		if write != nil {
			column.pages = c.Pages()
			t.in.cleanups = append(t.in.cleanups, func() { _ = column.pages.Close() })
		}
		t.Names, t.Kinds, columns = append(t.Names, c.Name()), append(t.Kinds, kind), append(columns, column)
	}
	t.about, t.Width, t.Rows = []string{"Parquet"}, len(columns), int(file.NumRows())
	r := Record{Cells: make([][]byte, t.Width)}
	buffers := make([][]byte, t.Width)
	readRow := func() error {
		for j, column := range columns {
			if column.pages == nil {
				continue
			}
			value, err := column.next()
			if err != nil {
				return damaged("Parquet", err)
			}
			if buffers[j] = buffers[j][:0]; !value.IsNull() {
				buffers[j] = column.write(buffers[j], value)
			}
			r.Cells[j] = trim(buffers[j])
		}
		return nil
	}
	return t.start(func() (Record, error) {
		if r.Line >= t.Rows {
			return r, io.EOF
		}
		r.Line++
		err := guarded("Parquet", readRow)
		return r, err
	})
}

func (c *parquetColumn) next() (parquet.Value, error) {
	for len(c.ready) == 0 {
		if c.values == nil {
			parquet.Release(c.page)
			var err error
			if c.page, err = c.pages.ReadPage(); err != nil {
				return parquet.Value{}, err
			}
			c.values = c.page.Values()
		}
		n, err := c.values.ReadValues(c.room[:])
		if errors.Is(err, io.EOF) || err == nil && n == 0 {
			c.values = nil
		} else if err != nil {
			return parquet.Value{}, err
		}
		c.ready = c.room[:n]
	}
	value := c.ready[0]
	c.ready = c.ready[1:]
	return value, nil
}

// parquetType returns a column's kind and the function that appends one of its values as text, if it has any.
func parquetType(c *parquet.Column) (Kind, func([]byte, parquet.Value) []byte) {
	if !c.Leaf() || c.MaxRepetitionLevel() > 0 {
		return Unreadable, nil
	}
	if logical := c.Type().LogicalType(); logical != nil {
		switch logical := logical.Value.(type) {
		case *format.NullType:
			return Undeclared, nil
		case *format.DecimalType:
			return Number, func(b []byte, v parquet.Value) []byte { return appendDecimal(b, v, int(logical.Scale)) }
		case *format.Float16Type:
			return Number, func(b []byte, v parquet.Value) []byte {
				return appendHalf(b, binary.LittleEndian.Uint16(v.ByteArray()))
			}
		case *format.IntType:
			if !logical.IsSigned {
				mask := ^uint64(0) >> (64 - min(uint8(logical.BitWidth), 64))
				return Number, func(b []byte, v parquet.Value) []byte { return strconv.AppendUint(b, v.Uint64()&mask, 10) }
			}
		}
	}
	switch c.Type().Kind() {
	case parquet.Boolean:
		return Text, func(b []byte, v parquet.Value) []byte { return appendBool(b, v.Boolean()) }
	case parquet.Int32:
		return Number, func(b []byte, v parquet.Value) []byte { return strconv.AppendInt(b, int64(v.Int32()), 10) }
	case parquet.Int64:
		return Number, func(b []byte, v parquet.Value) []byte { return strconv.AppendInt(b, v.Int64(), 10) }
	case parquet.Float:
		return Number, func(b []byte, v parquet.Value) []byte { return appendFloat(b, float64(v.Float()), 32) }
	case parquet.Double:
		return Number, func(b []byte, v parquet.Value) []byte { return appendFloat(b, v.Double(), 64) }
	case parquet.ByteArray:
		return Undeclared, func(b []byte, v parquet.Value) []byte { return append(b, v.ByteArray()...) }
	}
	return Unreadable, nil
}

// appendDecimal writes an integer divided by 10^scale. As bytes, the integer is big-endian two's complement.
func appendDecimal(b []byte, v parquet.Value, scale int) []byte {
	n := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		n.SetInt64(v.Int64())
	default:
		raw := v.ByteArray()
		if n.SetBytes(raw); len(raw) > 0 && raw[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
	}
	x, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", n, -scale), 64)
	return appendFloat(b, x, 64)
}
