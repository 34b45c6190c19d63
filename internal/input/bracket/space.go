package bracket

import (
	"bytes"
	"strings"

	"github.com/snakeq/snakeq/internal/input/keyed"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// This file skips what stands between tokens.

// skipSpace passes white space and comments, and returns the window.
func (l *lexer) skipSpace() []byte {
	var until string // what ends the comment that we are in
	for run := 0; ; run++ {
		if l.pos == len(l.buf) && l.behind == '\n' && until == "" && l.mayPause() {
			l.comments.check()
			l.tok, l.unclosed = token{kind: tokPause, line: l.line, first: true, at: l.offset + int64(l.pos)}, noPause
			return nil
		}
		w := l.window()
		if len(w) == 0 {
			l.comments.check()
			return w
		} else if run > rowpack.MaxToken {
			l.fail("spaces or a comment run on for more than 32 MB, over the limit")
			return nil
		}
		n := 1
		switch c := w[0]; {
		case c == '\n' || c == '\r':
			if c == '\r' || l.behind != '\r' {
				l.line++
			}
			l.first, l.afterValue = true, false
			if until != "" {
				l.comments.endLine()
			}
			if until == "\n" {
				until = ""
			}
		case until != "" && bytes.HasPrefix(w, []byte(until)):
			n, until = len(until), ""
			l.comments.endLine()
		case until != "":
			l.comments.add(c)
		case c == ' ' || c == '\t' || c == 0x1a: // DOS ends a file with 0x1a
		case isEscapedBracket(w):
		case c == '#' && (l.first || l.depth > 0),
			c == '/' && l.behind != ':' && bytes.HasPrefix(w, []byte("//")): // after a colon, that is a URL
			until, l.comments.marker = "\n", c
		case c == '#' && l.afterValue && !l.isNumberSign(w):
			until, l.comments.marker, l.comments.followsValue = "\n", c, true
		case c == '/' && bytes.HasPrefix(w, []byte("/*")):
			n, until, l.comments.marker = 2, "*/", '*'
		default:
			if n = wideSpace(w); n == 0 {
				if len(l.comments.text) > 0 {
					l.comments.check()
				}
				return w
			}
		}
		l.skip(n)
	}
}

// isEscapedBracket reports whether w begins with a bracket as Markdown writes it.
func isEscapedBracket(w []byte) bool {
	return w[0] == '\\' && len(w) > 1 && (w[1] == '[' || w[1] == ']')
}

// isNumberSign reports whether w begins with the # of "Case #2".
func (l *lexer) isNumberSign(w []byte) bool {
	return len(w) > 1 && rowpack.IsDigit(w[1]) && l.tok.kind == tokWord && l.tok.char != ';'
}

func (l *lexer) mayPause() bool {
	return l.unclosed == 0 && (l.tok.kind == tokClose || l.tok.kind == tokGrid) && l.blocks.pauses()
}

// wideSpace returns the length of the invisible character that w begins with:
// text copied from a page has no-break spaces, and joined files have several marks.
func wideSpace(w []byte) int {
	if w[0] >= 0x80 {
		for _, space := range []string{"\u00a0", "\u200b", rowpack.BOM} {
			if bytes.HasPrefix(w, []byte(space)) {
				return len(space)
			}
		}
	}
	return 0
}

// comments gathers those between two tokens, and tells once if some may hold a grid.
type comments struct {
	symbols *rowpack.Symbols
	onData  func() // nil if nobody is left to tell
	text    []byte
	// marker is left out while it is repeated at the start of a line, as in ### or the * of a block.
	marker byte
	// followsValue means that the current line's may have been meant as an answer too.
	followsValue bool
	holdsGrid    bool
}

func (c *comments) add(char byte) {
	const enough = 16 << 10
	isBlank := char == ' ' || char == '\t'
	switch {
	case c.onData == nil, char == c.marker, c.marker == '*' && isBlank:
		return
	case c.followsValue && strings.IndexByte(`[]{}():"`, char) >= 0:
		c.tell()
		return
	case len(c.text) >= enough:
		c.check()
	}
	c.text, c.marker = append(c.text, char), '\n'
}

func (c *comments) endLine() {
	if c.marker, c.followsValue = '*', false; len(c.text) > 0 && c.text[len(c.text)-1] != '\n' {
		c.text = append(c.text, '\n')
	}
}

func (c *comments) check() {
	if c.onData != nil && len(c.text) > 0 && c.haveGrid() {
		c.holdsGrid = true
		c.tell()
	}
	c.text = c.text[:0]
}

// haveGrid has brackets parsed, since code such as f(a[0]) looks like the start of a grid.
func (c *comments) haveGrid() (isFound bool) {
	if !c.symbols.HoldsBrackets(c.text) {
		return HoldsGrid(c.text, c.symbols)
	}
	found := &queue{out: func(rowpack.Found) error {
		isFound = true
		return nil
	}}
	blocks := blockReader{in: bytes.NewReader(c.text), size: blockSize}
	_ = newParser(blocks, keyed.Rules{Symbols: c.symbols}, Form{}, found).run() // a comment may be past any limit
	return isFound
}

func (c *comments) tell() {
	c.onData()
	c.onData = nil
}
