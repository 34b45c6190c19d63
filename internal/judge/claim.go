package judge

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
)

// A Claim is what someone says of one grid. The zero value says nothing.
type Claim struct {
	Moves *int
	Route string // in capital letters
	// Fault says why it cannot be read, and Text is then the end of what was written.
	Fault, Text string
}

func (c Claim) isEmpty() bool { return c.Moves == nil && c.Route == "" && c.Fault == "" }

// String returns the claim as it was read, such as "3 RDD".
func (c Claim) String() string {
	switch {
	case c.Fault != "":
		return c.Text
	case c.Moves == nil:
		return c.Route
	}
	return strings.TrimSpace(strconv.Itoa(*c.Moves) + " " + c.Route)
}

// maxText is how many bytes are kept of a text that cannot be read.
const maxText = 200

func unreadable(text, format string, args ...any) Claim {
	if len(text) > maxText {
		text = "…" + strings.ToValidUTF8(text[len(text)-maxText:], "")
	}
	return Claim{Fault: "the claim cannot be read: " + fmt.Sprintf(format, args...), Text: text}
}

// with returns the claim that two fields of a record make together.
func (c Claim) with(other Claim) Claim {
	switch {
	case c.Fault != "" || other.isEmpty():
		return c
	case other.Fault != "":
		return other
	case c.Moves != nil && other.Moves != nil && *c.Moves != *other.Moves, c.Route != "" && other.Route != "" && c.Route != other.Route:
		return unreadable(c.String()+", "+other.String(), "its fields disagree")
	}
	if other.Moves != nil {
		c.Moves = other.Moves
	}
	if other.Route != "" {
		c.Route = other.Route
	}
	return c
}

// claimOfText reads a text that is a claim, or marks one. extract is the expression of --extract, or nil.
func claimOfText(text string, extract *regexp.Regexp) Claim {
	if field.IsMissing([]byte(text)) {
		return Claim{}
	}
	part := text
	if extract != nil {
		var err error
		if part, err = lastMatch(extract, text); err != nil {
			return unreadable(text, "%v", err)
		}
	}
	part, isMarked := lastMarked(part)
	if c, ok := parseClaim(part); ok {
		return c
	}
	if isMarked || extract != nil {
		return unreadable(part, "%.40q is neither a count of moves nor a route", strings.TrimSpace(part))
	}
	return unreadable(text, `%.40q is neither a count of moves nor a route, and has no <answer> or \boxed{}`, strings.TrimSpace(text))
}

// parseClaim reads a number, a route, or both. Quotes, Markdown's emphasis and a full stop may stand around them.
func parseClaim(text string) (c Claim, ok bool) {
	const around = " \t\r\n\"'`*$"
	text = strings.TrimLeft(strings.TrimRight(text, around+"."), around)
	text = strings.Replace(text, "−", "-", 1) // the minus of mathematics
	if field.IsMissing([]byte(text)) {
		return c, true
	}
	route := strings.TrimLeft(text, "+-.0123456789eE")
	if number := strings.TrimRight(text[:len(text)-len(route)], "-"); number != "" { // a hyphen may lead on to the route
		// 11.0 is taken too, since pandas writes that in a column with gaps.
		n, err := strconv.ParseFloat(number, 64)
		if err != nil || n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
			return Claim{}, false
		}
		c.Moves = new(int(n))
	}
	var err error
	c.Route, err = ParseRoute(route)
	return c, err == nil
}
