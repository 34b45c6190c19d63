package field

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
)

// This file works on the JSON of a Field, which is known to be compact and well formed.

// AppendText appends text as a JSON string. Bytes that are not UTF-8 stay, for the writer to refuse.
func AppendText[T string | []byte](b []byte, text T) []byte {
	const digits = "0123456789abcdef"
	b = append(b, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c == '\n':
			b = append(b, `\n`...)
		case c < ' ':
			b = append(b, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}

// Text returns a field of text.
func Text(name, text string) Field { return Field{Name: name, JSON: AppendText(nil, text)} }

// Integer returns a field of a number.
func Integer(name string, n int) Field {
	return Field{Name: name, JSON: strconv.AppendInt(nil, int64(n), 10)}
}

// IsNull reports whether a value is null or absent.
func IsNull(value []byte) bool { return len(value) == 0 || value[0] == 'n' }

// IsMissing reports whether a text is how some tool writes a value that is missing.
func IsMissing(text []byte) bool {
	switch string(bytes.TrimSpace(text)) {
	case "", "NaN", "nan", "NAN", "NA", "N/A", "n/a", "<NA>", "#N/A", "null", "NULL", "None", "nil", `\N`:
		return true
	}
	return false
}

// Unquote returns the text of a string, nothing for null, and any other value as it is.
func Unquote(value []byte) []byte {
	switch {
	case IsNull(value):
		return nil
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal(value, &text) // it is well formed
	return []byte(text)
}

// end returns the length of the value or the key that text begins with.
func end(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case depth == 0 && (c == ',' || c == ':'):
			return i
		}
	}
	return len(text)
}

// Items returns the values of a list.
func Items(list []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := list[1 : len(list)-1]; len(rest) > 0; {
			n := end(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[min(n+1, len(rest)):]
		}
	}
}

// Members returns the keys and the values of an object.
func Members(object []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		var key []byte
		for item := range Items(object) {
			if key == nil {
				key = item
				continue
			}
			if !yield(string(Unquote(key)), item) {
				return
			}
			key = nil
		}
	}
}

// Object returns a field whose value is an object of others, none of which has a Type.
func Object(name string, members []Field) Field {
	f := Field{Name: name, JSON: []byte{'{'}}
	for i, m := range members {
		if m.Fault != "" {
			return Field{Name: name, Fault: m.Fault, KeepsGrid: m.KeepsGrid}
		}
		if i > 0 {
			f.JSON = append(f.JSON, ',')
		}
		f.JSON = append(append(AppendText(f.JSON, m.Name), ':'), m.JSON...)
		f.KeepsGrid = f.KeepsGrid || m.KeepsGrid
	}
	f.JSON = append(f.JSON, '}')
	return f
}
