package judge

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/snakeq/snakeq/internal/field"
)

// A Claim is what someone says of one grid. The zero value says nothing.
type Claim struct {
	Moves *int
	Route string // in capital letters
	Fault string // why it cannot be read
}

// ParseRoute takes letters in either case, with or without spaces and commas.
func ParseRoute(text string) (string, error) {
	route := make([]byte, 0, len(text))
	for _, r := range text {
		switch {
		case r == ',' || unicode.IsSpace(r):
		case r < unicode.MaxASCII && unicode.IsLetter(r):
			route = append(route, byte(unicode.ToUpper(r)))
		default:
			return "", fmt.Errorf("the route has %q, where the letters R, D, V and H belong", r)
		}
	}
	return string(route), nil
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
		case text == "" || f.JSON[0] == 'N': // NaN is how pandas writes a gap
		case isMoves:
			if c.Moves, ok = parseMoves(text); !ok {
				return unreadable("moves is %.40q, not an integer", text)
			}
		case f.JSON[0] != '"' && f.JSON[0] != '[':
			return unreadable("path is %.40q, not letters", text)
		default:
			if c.Route, err = ParseRoute(withoutList(text)); err != nil {
				return unreadable("%v", err)
			}
		}
	}
	return c
}

func isNamed(f *field.Field, name string) bool {
	return strings.EqualFold(strings.TrimSpace(f.Name), name)
}

// withoutList leaves the letters of ["R","D"].
func withoutList(text string) string {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		return strings.NewReplacer(`"`, "", "'", "").Replace(text[1 : len(text)-1])
	}
	return text
}

// plainClaim takes U and L as well, since those are moves that someone may try, and not prose.
var plainClaim = regexp.MustCompile(`^(-?\d+(?:\.0+)?)?((?i:[\s,RDVHUL]*))$`)

// claimOfLine reads a number, a route, or both.
func claimOfLine(line string) (c Claim) {
	line = strings.TrimSpace(line)
	if line == "null" {
		return c
	}
	m := plainClaim.FindStringSubmatch(withoutList(strings.Trim(line, `"`)))
	ok := m != nil
	if ok && m[1] != "" {
		c.Moves, ok = parseMoves(m[1])
	}
	if !ok {
		return unreadable("%.40q is neither a number nor a route", line)
	}
	c.Route, _ = ParseRoute(m[2]) // the pattern has checked it
	return c
}
