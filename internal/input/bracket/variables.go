package bracket

import (
	"bytes"

	"github.com/snakeq/snakeq/internal/input/keyed"
)

// A variable is the kind of name that a program gives a matrix. Of the named ones,
// only the matrices of a text's best kind are grids.
type variable int8

const (
	coordinates variable = iota - 1 // in a sentence; they are a fault only if the text has no other matrix
	unnamed
	otherVariable   // such as STEPS
	relatedVariable // such as grid2, which is a grid beside any other
	usualVariable   // such as maze
	gridVariable
)

func (v variable) yieldsTo(best variable) bool {
	switch v {
	case coordinates:
		return best > v
	case otherVariable, usualVariable:
		return best > v && best >= usualVariable
	}
	return false
}

// A statement follows the tokens of source code, to tell what the next bracket is assigned to.
type statement struct {
	rules    keyed.Rules
	pending  variable // the best name since the statement began, or since its last =
	assigned variable
}

func isAssignment(t token, text []byte) bool {
	return t.kind == tokWord && (t.char == '=' || string(text) == ":=" || string(text) == "<-")
}

// see takes each token. text is that of the latest word.
func (s *statement) see(t, before token, text []byte) {
	endsValue := s.assigned != unnamed && (t.kind == tokComma || t.char == ';' || before.kind == tokGrid) // a scanned grid has commas too
	if endsValue || t.first && before.char != '=' {
		s.pending, s.assigned = unnamed, unnamed
	}
	switch {
	case isAssignment(t, text):
		s.pending, s.assigned = unnamed, max(s.pending, otherVariable)
	case (t.kind == tokWord || t.kind == tokKey) && (isLetter(t.char) || t.char == '_' || t.char >= 0x80):
		s.pending = max(s.pending, s.kindOf(text))
	}
}

func (s *statement) kindOf(word []byte) variable {
	name := word[bytes.LastIndexAny(word, ".>")+1:]
	switch s.rules.KindOf(name) {
	case keyed.Grid:
		return gridVariable
	case keyed.UsualGrid:
		return usualVariable
	}
	for _, part := range []string{"grid", "Grid", "GRID", "maze", "Maze", "MAZE", "board", "Board", "BOARD"} {
		if bytes.Contains(name, []byte(part)) {
			return relatedVariable
		}
	}
	return otherVariable
}

// variableOf returns what the bracket at the current token belongs to.
func (p *parser) variableOf() variable {
	s := p.statement
	switch {
	case s == nil:
		return p.variable
	case s.rules.Key != "" && s.pending == gridVariable: // "level {" and "level:" need no =
		return gridVariable
	case p.tok.char == '(' && p.before.kind == tokWord && p.before.char != '=' && max(s.assigned, p.variable) == otherVariable:
		s.assigned = unnamed // in "moves = solve(...)", the variable does not name the arguments
		return unnamed
	case s.assigned != unnamed:
		return s.assigned
	}
	return p.variable
}

// doubtUnnamed refuses a matrix that no key or variable calls a grid, if the text gives cause to.
func (p *parser) doubtUnnamed(it *item) {
	switch {
	case p.isPairs:
		it.variable, it.IsLikeGrid = coordinates, false
		it.fault = "these pairs stand in a sentence, and may be coordinates: if they are a grid, write grid = before them; " +
			"if the grid is drawn in other symbols, name those with --wall and --free"
	case p.HasDrawing && it.variable < relatedVariable:
		it.fault = "the text has both a matrix and a drawing: " +
			"name the matrix's variable with --key, or read the drawing with --input-format table"
	}
}

func (p *parser) dropYielding(mark int) {
	p.drop(mark, func(it *item) bool { return it.variable.yieldsTo(p.bestVariable) })
}

// endProgram ends a text that is no JSON, and whose items begin at mark.
func (p *parser) endProgram(mark int) {
	p.holders--
	p.dropYielding(mark)
	held := p.since(mark)
	for i := range held {
		if it := &held[i]; it.variable == otherVariable && it.fault == "" && p.comments.holdsGrid {
			it.fault = "a comment has a grid, and this matrix may be other data: " +
				"take the grid out of its comment, or name this variable with --key"
		}
	}
}

// standsInSentence reports whether the bracket at the next byte follows a word that is no name for a grid.
func (l *lexer) standsInSentence() bool {
	isAfterWord := (l.before.kind == tokWord || l.before.kind == tokKey) && isLetter(l.before.char) && l.behind == ' ' && !l.tok.first
	return isAfterWord && l.statement.kindOf(l.text) < relatedVariable
}
