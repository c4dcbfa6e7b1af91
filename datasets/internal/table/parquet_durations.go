package table

import (
	"encoding/base64"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
)

// durationUnits returns the unit of each column of durations. Parquet has no such type, so Arrow stores whole numbers,
// and gives their unit only in its own schema: a FlatBuffers message in base 64, after a marker and a length.
func durationUnits(arrowSchema string) map[string]time.Duration {
	const (
		prefix                         = 8
		messageHeader, schemaFields    = 8, 6 // the places of these fields in their tables
		fieldName, fieldTag, fieldType = 4, 8, 10
		durationTag, durationUnit      = 18, 4
		defaultUnit                    = 1
	)
	ticks := []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
	units := map[string]time.Duration{}
	raw, err := base64.StdEncoding.DecodeString(arrowSchema)
	if err != nil || len(raw) <= prefix {
		return units
	}
	_ = guarded("Arrow", func() error { // the columns can be read without a schema that is damaged
		message := flatbuffers.Table{Bytes: raw[prefix:], Pos: flatbuffers.GetUOffsetT(raw[prefix:])}
		schema := innerTable(message, messageHeader)
		fields := flatbuffers.UOffsetT(schema.Offset(schemaFields))
		for i := range flatbuffers.UOffsetT(schema.VectorLen(fields)) {
			field := flatbuffers.Table{Bytes: schema.Bytes, Pos: schema.Indirect(schema.Vector(fields) + 4*i)}
			if field.GetByteSlot(fieldTag, 0) == durationTag {
				name := field.String(field.Pos + flatbuffers.UOffsetT(field.Offset(fieldName)))
				duration := innerTable(field, fieldType)
				units[name] = ticks[duration.GetInt16Slot(durationUnit, defaultUnit)]
			}
		}
		return nil
	})
	return units
}

func innerTable(outer flatbuffers.Table, place flatbuffers.VOffsetT) (inner flatbuffers.Table) {
	outer.Union(&inner, flatbuffers.UOffsetT(outer.Offset(place)))
	return inner
}
