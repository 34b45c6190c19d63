package field

import (
	"strconv"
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
	if _, err := strconv.ParseFloat(rest, 64); err == nil && strings.Trim(rest, "+-.eE0123456789") == "" {
		return text
	}
	return "'" + text
}

// Unguard undoes Guard.
func Unguard(cell string) string {
	if rest, isGuarded := strings.CutPrefix(cell, "'"); isGuarded && Guard(rest) == cell {
		return rest
	}
	return cell
}
