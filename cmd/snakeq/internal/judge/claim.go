package judge

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/internal/field"
)

// A Claim is what someone says of one grid. The zero value says nothing.
type Claim struct {
	Moves *int
	Route string // in capital letters
	Fault string // why it cannot be read
}

func unreadable(format string, args ...any) Claim {
	return Claim{Fault: "the claim cannot be read: " + fmt.Sprintf(format, args...)}
}

// parseMoves takes 11.0 too, since pandas writes that in a column with gaps.
func parseMoves(text string) (*int, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return new(int(n)), err == nil && n == math.Trunc(n) && math.Abs(n) <= math.MaxInt32
}

// ClaimOf reads a record's moves and path.
func ClaimOf(fields []field.Field) (c Claim) {
	for _, f := range fields {
		isMoves, isPath := isNamed(&f, "moves"), isNamed(&f, "path")
		if !isMoves && !isPath {
			continue
		}
		text := string(bytes.TrimSpace(field.Unquote(f.JSON)))
		var ok bool
		var err error
		switch {
		case f.Fault != "":
			return unreadable("%s %s", f.Name, f.Fault)
		case f.Binary:
			return unreadable("%s is not text", f.Name)
		case field.IsMissing([]byte(text)):
		case isMoves:
			if c.Moves, ok = parseMoves(text); !ok {
				return unreadable("moves is %.40q, not an integer", text)
			}
		case f.JSON[0] != '"' && f.JSON[0] != '[':
			return unreadable("path is %.40q, not letters", text)
		default:
			if c.Route, err = ParseRoute(text); err != nil {
				return unreadable("%v", err)
			}
		}
	}
	return c
}

func isNamed(f *field.Field, name string) bool {
	return strings.EqualFold(strings.TrimSpace(f.Name), name)
}

var leadingNumber = regexp.MustCompile(`^-?\d+(\.0+)?`)

// claimOfLine reads a number, a route, or both.
func claimOfLine(line string) (c Claim) {
	text := strings.Trim(strings.TrimSpace(line), `"`)
	if field.IsMissing([]byte(text)) {
		return c
	}
	if moves, ok := parseMoves(text); ok {
		return Claim{Moves: moves}
	}
	number, ok := leadingNumber.FindString(text), true
	if number != "" {
		c.Moves, ok = parseMoves(number)
	}
	var err error
	if c.Route, err = ParseRoute(text[len(number):]); err != nil || !ok {
		return unreadable("%.40q is neither a number nor a route", strings.TrimSpace(line))
	}
	return c
}
