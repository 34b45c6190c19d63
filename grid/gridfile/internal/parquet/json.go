package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"math"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/internal/field"
)

// A value is the JSON and the Stored of a field.Field, as they are written.
type value struct {
	shown, stored                 []byte
	differs, isBinary, isInfinite bool
}

func (v *value) write(text string) { v.writeBoth(text, text) }

func (v *value) writeBoth(shown, stored string) {
	v.shown, v.stored = append(v.shown, shown...), append(v.stored, stored...)
	v.differs = v.differs || shown != stored
}

func (v *value) writeLeaf(from *values, i int, kind field.Kind) {
	var compact bytes.Buffer
	switch {
	case kind == field.Null:
		v.write("null")
	case kind == field.Any && json.Compact(&compact, from.raw(i)) == nil:
		v.write(compact.String())
	case kind == field.Any || kind == field.String:
		v.write(quoted(string(from.raw(i))))
	case kind == field.Float && from.Type.V == format.Float:
		v.write(v.float(from.number(i), 32))
	case kind == field.Float:
		v.write(v.float(from.number(i), 64))
	case kind != field.Special:
		v.write(string(from.text(i)))
	case from.Type.V == format.Int32:
		v.writeBoth(v.special(from, i, int64(from.int32s[i])), strconv.Itoa(int(from.int32s[i])))
	case from.Type.V == format.Int64:
		v.writeBoth(v.special(from, i, from.int64s[i]), strconv.FormatInt(from.int64s[i], 10))
	default:
		v.writeBoth(v.special(from, i, 0), quoted(base64.StdEncoding.EncodeToString(from.raw(i))))
	}
}

func quoted(text string) string { return string(field.AppendText(nil, text)) }

// float writes a whole number as 1.0, so that it keeps its type.
func (v *value) float(number float64, bits int) string {
	text := strconv.FormatFloat(number, 'g', -1, bits)
	if word, isWord := map[string]string{"NaN": "NaN", "+Inf": "Infinity", "-Inf": "-Infinity"}[text]; isWord {
		v.isInfinite = true
		return word
	}
	if number == math.Trunc(number) && math.Abs(number) < 1e21 {
		return strconv.FormatFloat(number, 'f', 1, bits)
	}
	return text
}

const clockLayout, localLayout = "15:04:05.999999999", "2006-01-02T15:04:05.999999999"

// special shows a value that JSON has no type for. n is the value, if that is stored as an integer.
func (v *value) special(from *values, i int, n int64) string {
	const secondsADay, julianEpoch = 24 * 60 * 60, 2440588
	stamp, isStamp := from.LogicalType.Value.(*format.TimestampType)
	clock, isClock := from.LogicalType.Value.(*format.TimeType)
	isInteger := from.Type.V == format.Int32 || from.Type.V == format.Int64
	switch {
	case from.isConverted(deprecated.Decimal) && from.text(i)[0] != '?', isInteger && from.isConverted(deprecated.Uint64):
		return string(from.text(i))
	case hasType[*format.UUIDType](from.leaf) && !isInteger && !from.isBytes():
		return quoted(string(from.text(i)))
	case from.Type.V == format.Int96:
		raw := from.raw(i)
		days, nanoseconds := int64(binary.LittleEndian.Uint32(raw[8:]))-julianEpoch, int64(binary.LittleEndian.Uint64(raw))
		return quoted(time.Unix(days*secondsADay, nanoseconds).UTC().Format(localLayout))
	case !isInteger:
		v.isBinary = true
		return "null"
	case hasType[*format.DateType](from.leaf) || from.isConverted(deprecated.Date):
		return quoted(time.Unix(n*secondsADay, 0).UTC().Format(time.DateOnly))
	case isStamp && !stamp.IsAdjustedToUTC:
		return quoted(timeOf(n, stamp.Unit).Format(localLayout))
	case isStamp:
		return quoted(timeOf(n, stamp.Unit).Format(time.RFC3339Nano))
	case isClock:
		return quoted(timeOf(n, clock.Unit).Format(clockLayout))
	case from.isConverted(deprecated.TimestampMillis):
		return quoted(time.UnixMilli(n).UTC().Format(time.RFC3339Nano))
	case from.isConverted(deprecated.TimestampMicros):
		return quoted(time.UnixMicro(n).UTC().Format(time.RFC3339Nano))
	}
	return strconv.FormatInt(n, 10)
}

func timeOf(n int64, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(n).UTC()
	case *format.MicroSeconds:
		return time.UnixMicro(n).UTC()
	}
	return time.Unix(0, n).UTC()
}
