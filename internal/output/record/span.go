package record

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Span has the numbers from Min to Max. The zero value has not been given. It is a pflag.Value.
type Span struct {
	Min, Max int
	text     string
}

const noUpperEnd = math.MaxInt32

// IsGiven reports whether Set has been called.
func (s *Span) IsGiven() bool { return s.text != "" }

// Has reports whether n is in the span.
func (s *Span) Has(n int) bool { return s.Min <= n && n <= s.Max }

// Set reads "MIN:MAX", of which either may be left out, or one number.
func (s *Span) Set(text string) error {
	from, to, isRange := strings.Cut(text, ":")
	if !isRange {
		to = from
	}
	least, leastOK := bound(from, 0)
	most, mostOK := bound(to, noUpperEnd)
	if !leastOK || !mostOK || text == "" || least > most {
		return fmt.Errorf("%q is not a number, or a range such as 2:10, 2: or :10", text)
	}
	*s = Span{least, most, text}
	return nil
}

func bound(text string, ifLeftOut int) (int, bool) {
	if text == "" {
		return ifLeftOut, true
	}
	n, err := strconv.ParseInt(text, 10, 32)
	return int(n), err == nil && n >= 0
}

func (s *Span) String() string { return s.text }

// Type is for pflag.
func (s *Span) Type() string { return "range" }
