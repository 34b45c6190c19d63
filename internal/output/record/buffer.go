package record

import (
	"bytes"
	"io"
	"slices"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
)

// A buffer collects the text of JSON Lines or CSV.
type buffer struct {
	out io.Writer
	buf []byte
}

// bufferBytes is small, so that the system copies a buffer while it is still in the core's cache.
const bufferBytes = 128 << 10

func (w *buffer) flushIfFull() error {
	if len(w.buf) < bufferBytes {
		return nil
	}
	return w.Flush()
}

// Flush implements Writer.
func (w *buffer) Flush() error {
	if len(w.buf) == 0 {
		return nil
	}
	_, err := w.out.Write(w.buf)
	w.buf = w.buf[:0]
	return err
}

// Close implements Writer.
func (w *buffer) Close() error { return w.Flush() }

// addField adds a field's JSON by way of add, with its grid in its place.
func (w *buffer) addField(json []byte, g grid.Grid, add func(b, text []byte) []byte) error {
	before, after, hasGrid := bytes.Cut(json, field.Grid)
	w.buf = add(w.buf, before)
	switch {
	case !hasGrid:
		return nil
	case g.Rows() == 0:
		w.buf = append(w.buf, "null"...)
	default:
		if err := w.addCells(g); err != nil {
			return err
		}
	}
	w.buf = add(w.buf, after)
	return nil
}

// addCells adds a grid as a list of rows.
func (w *buffer) addCells(g grid.Grid) error {
	cols, stride := g.Cols(), (g.Cols()+7)/8
	w.buf = append(w.buf, '[')
	for bits := g.PBM()[len(g.PBM())-g.Rows()*stride:]; len(bits) > 0; bits = bits[stride:] {
		if err := w.flushIfFull(); err != nil {
			return err
		}
		start := len(w.buf) + 1
		row := slices.Grow(w.buf, 2+16*stride)[:start+16*stride]
		row[start-1] = '['
		for i, eight := range bits[:stride] {
			*(*[16]byte)(row[start+16*i:]) = cellsText[eight]
		}
		w.buf = row[:start+2*cols-1]
		w.buf = append(w.buf, ']', ',')
	}
	w.buf[len(w.buf)-1] = ']'
	return nil
}

// cellsText has the eight cells of each byte, each with a comma.
var cellsText = func() (texts [256][16]byte) {
	for eight := range texts {
		for i := range 8 {
			texts[eight][2*i], texts[eight][2*i+1] = '0'+byte(eight>>(7-i)&1), ','
		}
	}
	return texts
}()
