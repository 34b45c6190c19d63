package reader

import (
	"bytes"
	"errors"
	"io"

	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// windowSize is how many entries have their levels decoded together.
const windowSize = 4096

// A column hands out the entries of its pages. An entry's repetition level is 0 if it begins
// a record, and else says which list it adds to. Its definition level says how much of it is there.
type column struct {
	*pages
	// These are of the next entries, and lie in levels.
	repeated, present []byte
	levels            [2][windowSize]byte
	places            [windowSize]uint32
	cells             [windowSize]byte
	beforeWindow      cursor
}

// fill makes sure that the window has an entry, unless the column has ended.
func (c *column) fill() (hasEntry bool, _ error) {
	if len(c.repeated) > 0 {
		return true, nil
	}
	if err := c.nextPage(); errors.Is(err, io.EOF) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	n := min(c.entries, windowSize)
	c.beforeWindow = c.cursor
	c.entries -= n
	c.repeated, c.present = c.levels[0][:n], c.levels[1][:n]
	if len(c.lists) > 0 && !readRuns(&c.repetitions, c.repeated) || c.defined > 0 && !readRuns(&c.definitions, c.present) {
		return false, errDamaged
	}
	return true, nil
}

// here returns the place of the window's next entry. The page's own cursor has its levels further on.
func (c *column) here() cursor {
	here := c.cursor
	here.entries += len(c.repeated)
	here.repetitions, here.definitions = c.beforeWindow.repetitions, c.beforeWindow.definitions
	here.repetitions.skip(c.beforeWindow.entries - here.entries)
	here.definitions.skip(c.beforeWindow.entries - here.entries)
	return here
}

// beginRecord checks that the next entry begins a record.
func (c *column) beginRecord() error {
	hasEntry, err := c.fill()
	if err == nil && (!hasEntry || c.repeated[0] != 0) {
		return errDamaged
	}
	return err
}

func (c *column) skip(entries int) { c.repeated, c.present = c.repeated[entries:], c.present[entries:] }

// take returns the next entry's text, which is valid until the next call, or false for a null.
func (c *column) take() (text []byte, isThere bool, _ error) {
	i, isThere, err := c.takePlace()
	if !isThere {
		return nil, false, err
	}
	return c.values.text(i), true, nil
}

// takePlace is take, but returns where the value is in c.values.
func (c *column) takePlace() (i int, isThere bool, _ error) {
	isThere = c.present[0] == c.defined
	c.skip(1)
	if !isThere {
		return 0, false, nil
	}
	if place := c.places[:1]; c.readIndexes(place) && int(place[0]) < c.values.count {
		return int(place[0]), true, nil
	}
	return 0, false, errDamaged
}

// itemsAhead returns how many of the window's next entries belong to one of the innermost lists.
func (c *column) itemsAhead() int {
	n := len(c.repeated)
	for level := len(c.lists) - 1; level >= 0; level-- {
		if i := bytes.IndexByte(c.repeated[1:n], byte(level)); i >= 0 {
			n = 1 + i
		}
	}
	return n
}

func (c *column) arePresent(n int) bool { return bytes.Count(c.present[:n], []byte{c.defined}) == n }

// takeCells adds the window's next entries to a row, as far as they belong to it. It returns how many.
func (c *column) takeCells(row *rowpack.Row) (int, error) {
	n := c.itemsAhead()
	if !c.arePresent(n) {
		text, isThere, err := c.take()
		if !isThere {
			text = []byte("null")
		}
		row.Add(text)
		return 1, err
	}

	c.skip(n)
	places, cells, known := c.places[:n], c.cells[:n], c.values.asCells(row.Symbols)
	if !c.readIndexes(places) {
		return 0, errDamaged
	}
	for i, place := range places {
		if int(place) >= len(known) {
			return 0, errDamaged
		}
		cells[i] = known[place]
	}
	if bytes.IndexByte(cells, notCell) < 0 {
		row.PushAll(cells)
		return n, nil
	}
	for _, place := range places {
		row.Add(c.values.text(int(place)))
	}
	return n, nil
}
