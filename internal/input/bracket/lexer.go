package bracket

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/input/rowpack"
)

type tokenKind byte

const (
	tokEnd   tokenKind = iota
	tokOpen            // [ { (
	tokClose           // ] } )
	tokComma
	tokWord   // a number, a name, or any other run of bytes
	tokString // its text is unquoted
	tokKey    // a word or a string, and the colon after it
	tokGrid   // a whole grid, found by the block's scan
	tokPause  // a stream has fallen silent after a line that closed all its brackets
)

type token struct {
	kind    tokenKind
	char    byte // its first byte
	first   bool // on its line
	margin  bool // in column 0
	atCut   bool // at the cut that ends the range
	broken  bool // a string that its line ends inside
	isPairs bool // it opens what may be a list of coordinates
	line    int
	at      int64 // its offset in the input
}

func (t token) isQuoted() bool { return t.char == '"' || t.char == '\'' }

// A lexer cuts JSON, and the literals of the usual languages, into tokens.
type lexer struct {
	tok    token     // the current token
	text   []byte    // of the latest word, string or key
	grid   grid.Grid // of the latest tokGrid
	before token     // the token before tok
	ahead  token     // the token after tok, if unread was called
	unread bool
	depth  int
	err    error // ends the tokens
	// cutsLongText makes a word or a string that is past the limit lose its end, and not fail. It stays longer than the limit.
	cutsLongText bool

	afterValue bool // a top-level value has ended on this line
	comments   comments
	wrapping   wrapping

	statement *statement // nil in JSON
	tape      tape

	blocks blockReader
	block  *block
	found  []foundGrid
	buf    []byte
	pos    int
	line   int
	first  bool  // no token yet on this line
	behind byte  // the byte before pos
	offset int64 // of buf[0] in the input

	unclosed int   // brackets of the top-level value, if a pause may follow it; else negative
	cutAt    int64 // the offset of the cut that ends the range
	overran  *bool // set at the first token past that cut
}

func newLexer(blocks blockReader) lexer {
	return lexer{blocks: blocks, line: 1, first: true, behind: '\n', unclosed: noPause, cutAt: math.MaxInt64}
}

// noPause is so far below zero that no count of brackets gets there.
const noPause = math.MinInt / 2

// window returns the unread bytes: at least headroom of them, unless the input ends,
// or they reach the end of a line of a stream. No token needs to see past that.
func (l *lexer) window() []byte {
	if len(l.buf)-l.pos < headroom {
		l.refill()
	}
	return l.buf[l.pos:]
}

func (l *lexer) refill() {
	for len(l.buf)-l.pos < headroom {
		rest := l.buf[l.pos:]
		if l.blocks.ready != nil && bytes.IndexByte(rest, '\n') >= 0 {
			return
		}
		b := l.blocks.next()
		if b == nil {
			return
		}
		l.saveToTape()
		l.offset += int64(len(l.buf) - headroom)
		l.pos = headroom - len(rest)
		copy(b.buf[l.pos:], rest)
		l.release()
		l.block, l.buf, l.found = b, b.buf, b.found
	}
}

func (l *lexer) release() {
	if l.block != nil {
		clear(l.block.found)
		blockPool.Put(l.block)
	}
}

func (l *lexer) skip(n int) {
	if n > 0 {
		l.pos += n
		l.behind = l.buf[l.pos-1]
	}
}

// back makes t, the token before, current again.
func (l *lexer) back(t, before token) { l.ahead, l.unread, l.tok, l.before = l.tok, true, t, before }

func (l *lexer) next() {
	l.before = l.tok
	if l.unread {
		l.tok, l.unread = l.ahead, false
		return
	}
	w := l.skipSpace()
	mayBeginCall := len(w) > 0 && isLetter(w[0]) && l.tok.kind == tokOpen && l.tok.char == '['
	if mayBeginCall || len(w) > 0 && l.wrapping != notWrapped {
		w = l.unwrapRow(w)
	}
	for len(w) > 0 && w[0] == '[' {
		n := l.typeBrackets(w)
		if n == 0 {
			break
		}
		l.skip(n)
		w = l.skipSpace()
	}
	if l.tok.kind == tokPause && l.before.kind != tokPause {
		return
	}
	if len(w) == 0 || l.err != nil {
		l.tok = token{line: l.line, at: l.offset + int64(l.pos)}
		if l.err == nil && !errors.Is(l.blocks.err, io.EOF) {
			l.err = l.blocks.err
		}
		return
	}
	c := w[0]
	l.tok = token{char: c, line: l.line, first: l.first, margin: l.behind == '\n' || l.behind == '\r'}
	l.first = false
	l.tok.at = l.offset + int64(l.pos)
	if l.tok.at == l.cutAt {
		l.tok.atCut = true
	} else if l.tok.at > l.cutAt {
		*l.overran = true
	}
	if l.statement != nil && (c == '[' || c == '{' || c == '(') && l.standsInSentence() {
		l.tok.isPairs = rowpack.BeginsWithCoordinates(w[:min(len(w), headroom)])
	}
	switch {
	case c == '[' && l.takeFound():
	case c == '[' || c == '{' || c == '(':
		l.tok.kind = tokOpen
		l.unclosed++
		l.skip(1)
	case c == ']' || c == '}' || c == ')':
		l.tok.kind = tokClose
		l.unclosed--
		l.skip(1)
	case c == ',':
		l.tok.kind = tokComma
		l.skip(1)
	case c == '"' || c == '\'' && l.depth > 0 && !isLetter(l.behind):
		l.quoted(c)
		l.colon()
	default:
		l.word()
		l.unwrapScalar()
		l.colon()
	}
	if l.statement != nil {
		l.statement.see(l.tok, l.before, l.text)
	}
}

var (
	scalarType  = rowpack.Pattern(`^(np|numpy)\.(u?int\d*|float\d*|bool_?|str_)$`)
	scalarValue = rowpack.Pattern(`^\('?([^\s()',]{1,32})'?\)`)
)

// unwrapScalar makes the word 0 of np.int64(0), as NumPy 2 prints a list of its numbers.
func (l *lexer) unwrapScalar() {
	if l.tok.char != 'n' || !scalarType().Match(l.text) {
		return
	}
	w := l.window()
	if m := scalarValue().FindSubmatch(w[:min(len(w), headroom)]); m != nil {
		l.text, l.tok.char = append(l.text[:0], m[1]...), m[1][0]
		l.skip(len(m[0]))
	}
}

// A wrapping is where the lexer stands among rows such as array([0, 1], dtype=int8), as pandas prints a cell that came from Parquet.
type wrapping byte

const (
	notWrapped wrapping = iota
	inWrappedRow
	afterWrappedRow
)

var (
	rowOpening = rowpack.Pattern(`^(` + rowpack.RowWrapper + `)\[\s*(['"\d.-]|True|False)`)
	rowClosing = rowpack.Pattern(`^(,\s*dtype=[^()]*)?\)`)
)

// unwrapRow skips what w has of the call around a row, and returns the window.
func (l *lexer) unwrapRow(w []byte) []byte {
	if l.wrapping == inWrappedRow {
		if l.tok.kind != tokClose {
			return w
		}
		l.skip(len(rowClosing().Find(w[:min(len(w), headroom)])))
		l.wrapping, w = afterWrappedRow, l.skipSpace()
	}
	if m := rowOpening().FindSubmatch(w[:min(len(w), headroom)]); m != nil {
		l.skip(len(m[1]))
		l.wrapping = inWrappedRow
		return l.window()
	}
	if len(w) == 0 || w[0] != ',' {
		l.wrapping = notWrapped
	}
	return w
}

func (l *lexer) takeFound() bool {
	for len(l.found) > 0 && l.found[0].start < l.pos {
		l.found = l.found[1:]
	}
	if len(l.found) == 0 || l.found[0].start != l.pos {
		return false
	}
	l.tok.kind, l.grid = tokGrid, l.found[0].grid
	l.skip(l.found[0].end - l.pos)
	return true
}

var (
	afterName  = rowpack.Pattern(`^(\[[\w,]*\])+`)            // int[][], g[3][3], int[,]
	beforeName = rowpack.Pattern(`^(\[[\w.]*\])+[A-Za-z]\w*`) // [][]int, [3][3]int
)

// typeBrackets returns the length of the type or subscript that w begins with.
func (l *lexer) typeBrackets(w []byte) int {
	w = w[:min(len(w), headroom)]
	touchesName := isLetter(l.behind) || rowpack.IsDigit(l.behind) || l.behind == '_' || l.behind == '>'
	switch {
	case len(w) < 3 || w[1] == '[':
		return 0
	case touchesName, w[1] == ']' && l.before.kind == tokWord:
		return len(afterName().Find(w))
	case w[2] == ',':
		return 0
	}
	return len(beforeName().Find(w))
}

var endsWord = func() (set [256]bool) {
	for _, c := range " \t\r\n[]{}(),;:=\"" {
		set[c] = true
	}
	return set
}()

func (l *lexer) word() {
	l.tok.kind, l.text = tokWord, l.text[:0]
	for w := l.window(); len(w) > 0 && l.checkText(); w = l.window() {
		n := 1
		switch {
		case len(w) > 1 && w[0] == ':' && (w[1] == ':' || w[1] == '='):
			n = 2
		case len(l.text) > 0 && (endsWord[l.text[0]] || isPastWord(w)):
			return
		}
		l.text = append(l.text, w[:n]...)
		l.skip(n)
	}
}

func (l *lexer) quoted(quote byte) {
	l.tok.kind, l.tok.broken, l.text = tokString, true, l.text[:0]
	l.skip(1)
	escapes := false
	for w := l.window(); len(w) > 0 && w[0] != '\n' && w[0] != '\r' && l.checkText(); w = l.window() {
		if w[0] == quote {
			l.tok.broken = false
			l.skip(1)
			break
		}
		n := 1
		if w[0] == '\\' && len(w) > 1 && w[1] != '\n' && w[1] != '\r' {
			n, escapes = 2, true
		}
		for n < len(w) && w[n] != quote && w[n] != '\\' && w[n] > '\r' {
			n++
		}
		l.text = append(l.text, w[:n]...)
		l.skip(n)
	}
	// Escapes that JSON does not know are left as they are.
	if escapes && len(l.text) <= rowpack.MaxToken {
		var s string
		if json.Unmarshal([]byte(`"`+string(l.text)+`"`), &s) == nil {
			l.text = append(l.text[:0], s...)
		}
	}
}

// wideColon is that of Chinese text.
var wideColon = []byte("：")

// colon makes the current token a key if a colon follows it.
func (l *lexer) colon() {
	switch w := l.skipSpace(); {
	case len(w) > 0 && w[0] == ':' && (len(w) == 1 || w[1] != '=' && w[1] != ':'):
		l.tok.kind = tokKey
		l.skip(1)
	case bytes.HasPrefix(w, wideColon):
		l.tok.kind = tokKey
		l.skip(len(wideColon))
	}
}

func (l *lexer) checkText() bool {
	switch {
	case len(l.text) <= rowpack.MaxToken:
	case l.cutsLongText:
		l.text = l.text[:rowpack.MaxToken+1]
	default:
		l.fail("a string or word is longer than 32 MB, over the limit")
	}
	return l.err == nil
}

// fail ends the tokens because of a limit.
func (l *lexer) fail(what string) {
	if l.err == nil {
		l.err, l.comments.onData = rowpack.PastLimit(l.line, what), nil
	}
}

func isLetter(c byte) bool { return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' }

// isPastWord reports whether w begins with something that cannot be part of a word.
func isPastWord(w []byte) bool {
	return endsWord[w[0]] || wideSpace(w) > 0 || isEscapedBracket(w) || bytes.HasPrefix(w, wideColon)
}
