package fault

import "strconv"

// A Content error is bad content in an input file.
type Content struct {
	Line  int // from 1, or 0 if it has none
	Cause string
	// GivenUp is set if the content is past a limit. It names what is not read to its end, such as "the file".
	GivenUp string
}

func (c Content) Error() string {
	text := c.Cause
	if c.Line > 0 {
		text = "line " + strconv.Itoa(c.Line) + ": " + text
	}
	if c.GivenUp != "" {
		text += "; the rest of " + c.GivenUp + " is given up"
	}
	return text
}
