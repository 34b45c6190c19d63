package rowpack

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// MaxToken bounds a string, a word, or a run of spaces and comments.
const MaxToken = 32 << 20

// BOM is the byte order mark, in UTF-8.
const BOM = "\xef\xbb\xbf"

// IsDigit reports whether c is from 0 to 9.
func IsDigit(c byte) bool { return c >= '0' && c <= '9' }

// IsBit reports whether c is 0 or 1.
func IsBit(c byte) bool { return c&^1 == '0' }

// TrimSpace is bytes.TrimSpace, but quicker for a lone digit.
func TrimSpace(text []byte) []byte {
	if len(text) == 1 && IsDigit(text[0]) {
		return text
	}
	return bytes.TrimSpace(text)
}

// Integer reads a whole number, which may be written as 3.0.
func Integer(text []byte) (int, bool) {
	text = bytes.TrimSpace(text)
	if len(text) == 0 || len(text) > 32 || !IsDigit(text[0]) && text[0] != '-' {
		return 0, false
	}
	if len(text) < 10 && !slices.ContainsFunc(text[1:], func(c byte) bool { return !IsDigit(c) }) {
		n, err := strconv.Atoi(string(text))
		return n, err == nil
	}
	f, err := strconv.ParseFloat(string(text), 64)
	return int(f), err == nil && f == math.Trunc(f) && math.Abs(f) <= math.MaxInt32
}

// Excerpt shortens a user's text for an error message.
func Excerpt(text []byte) string { return strings.ToValidUTF8(string(text[:min(len(text), 24)]), "") }

// Pattern compiles an expression when it is first used, which spares other commands the time.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
