package field

import (
	"regexp"
	"strings"
)

// Guard puts an apostrophe before a cell of CSV that a spreadsheet would run as a formula, and
// before one that looks as if it had been guarded. A number is no formula.
func Guard(text string) string {
	if text == "" || text[0] >= 'A' && text[0] <= 'z' { // as most are
		return text
	}
	rest := strings.TrimSpace(strings.TrimLeft(text, "'"))
	if rest == "" || rest == "-" || !strings.ContainsAny(rest[:1], "=+-@") {
		return text
	}
	if signedNumber.MatchString(rest) {
		return text
	}
	return "'" + text
}

// signedNumber finds one with the decimal mark and the thousands of any country, and the infinities of Python.
var signedNumber = regexp.MustCompile(`^[-+]([.,]?\d[\d.,'\x{a0}\x{202f}]*([eE][-+]?\d+)? ?%?|inf|Infinity)$`)

// Unguard undoes Guard.
func Unguard(cell string) string {
	if rest, isGuarded := strings.CutPrefix(cell, "'"); isGuarded && Guard(rest) == cell {
		return rest
	}
	return cell
}
