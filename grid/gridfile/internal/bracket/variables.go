package bracket

import (
	"bytes"

	"github.com/snakeq/snakeq/grid/gridfile/internal/keyed"
)

// A variable is the kind of name that a program gives a matrix. Of the named ones,
// only the matrices of a text's best kind are grids.
type variable byte

const (
	unnamed         variable = iota
	otherVariable            // such as STEPS
	relatedVariable          // such as grid2, which is a grid beside any other
	usualVariable            // such as maze
	gridVariable
)

func (v variable) yieldsTo(best variable) bool {
	return (v == otherVariable || v == usualVariable) && best >= usualVariable && v < best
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
	endsValue := s.assigned != unnamed && (t.kind == tokComma || t.char == ';')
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
