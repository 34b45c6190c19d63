package reader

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

	"github.com/snakeq/snakeq/internal/base/field"
)

// A value is the JSON and the Stored of a field.Field, as they are written. Most text is for both, and is appended only to shown.
type value struct {
	shown, stored                 []byte
	copied                        int // how much of shown is accounted for in stored
	differs, isBinary, isInfinite bool
}

func (v *value) write(text string) { v.shown = append(v.shown, text...) }

func (v *value) writeBoth(shown, stored string) {
	if shown == stored {
		v.write(shown)
		return
	}
	v.stored, v.shown = append(v.allStored(), stored...), append(v.shown, shown...)
	v.copied, v.differs = len(v.shown), true
}

func (v *value) allStored() []byte { return append(v.stored, v.shown[v.copied:]...) }

// appendIntegers parts them with commas.
func (v *values) appendIntegers(b []byte, places []uint32) []byte {
	for _, i := range places {
		var n uint64
		if v.Type.V == format.Int32 {
			n = uint64(v.int32s[i])
		} else {
			n = uint64(v.int64s[i])
		}
		if n <= 9 {
			b = append(b, '0'+byte(n), ',')
		} else {
			b = append(append(b, v.text(int(i))...), ',')
		}
	}
	return b[:len(b)-1]
}

func (v *value) writeLeaf(from *values, i int, kind field.Kind) {
	if kind == field.Any {
		if compact := bytes.NewBuffer(v.shown); json.Compact(compact, from.raw(i)) == nil {
			v.shown = compact.Bytes()
			return
		}
	}
	switch {
	case kind == field.Null:
		v.write("null")
	case kind == field.Any || kind == field.String:
		v.shown = field.AppendText(v.shown, from.raw(i))
	case kind == field.Float && from.Type.V == format.Float:
		v.write(v.float(from.number(i), 32))
	case kind == field.Float:
		v.write(v.float(from.number(i), 64))
	case kind != field.Special:
		v.shown = append(v.shown, from.text(i)...)
	case from.Type.V == format.Int32:
		v.writeBoth(v.special(from, i, int64(from.int32s[i])), strconv.Itoa(int(from.int32s[i])))
	case from.Type.V == format.Int64:
		v.writeBoth(v.special(from, i, from.int64s[i]), strconv.FormatInt(from.int64s[i], 10))
	default:
		v.writeBoth(v.special(from, i, 0), quoted(base64.StdEncoding.EncodeToString(from.raw(i))))
	}
}

func quoted(text string) string { return string(field.AppendText(nil, text)) }

var floatWords = map[string]string{"NaN": "NaN", "+Inf": "Infinity", "-Inf": "-Infinity"}

// float writes a whole number as 1.0, so that it keeps its type.
func (v *value) float(number float64, bits int) string {
	text := strconv.FormatFloat(number, 'g', -1, bits)
	if word, isWord := floatWords[text]; isWord {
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
