package rowpack

import "fmt"

// A Place is a cell, by its row and column from 1. The zero value is none.
type Place struct{ Row, Col int }

// Marks are the cells of S and of E, F or G. They span the window that is the grid.
type Marks struct{ Start, End Place }

// add notes the marks of a row, and returns a fault or "".
func (m *Marks) add(r *Row, row int) string {
	for _, mark := range r.marks {
		place, name := &m.End, "end (E, F or G)"
		if mark.isStart {
			place, name = &m.Start, "start (S)"
		}
		if *place != (Place{}) {
			return fmt.Sprintf("row %d, cell %d is a second %s; if the letter is a cell of another kind, name it with --wall or --free", row, mark.col, name)
		}
		*place = Place{row, mark.col}
	}
	return ""
}

// fault says why the marks span no window, or returns "".
func (m Marks) fault() string {
	switch none := (Place{}); {
	case m == Marks{}:
		return ""
	case m.End == none:
		return "the grid has a start (S), but no end (E, F or G); if S is just a free cell, add --free S"
	case m.Start == none:
		return "the grid has an end (E, F or G), but no start (S); if the letter is a cell of another kind, name it with --wall or --free"
	case m.End.Row <= m.Start.Row || m.End.Col <= m.Start.Col:
		return fmt.Sprintf("the end, in row %d, cell %d, is not below and right of the start, in row %d, cell %d: the snake moves only right and down",
			m.End.Row, m.End.Col, m.Start.Row, m.Start.Col)
	}
	return ""
}
