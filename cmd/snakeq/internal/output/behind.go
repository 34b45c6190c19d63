package output

import (
	"io"
	"slices"

	"github.com/snakeq/snakeq/grid"
)

// A behind writes one buffer on another goroutine, while its caller fills the next.
type behind struct {
	out     io.Writer
	buf     []byte
	spare   []byte
	written chan error // nil unless spare is being written
}

// bufferBytes is small, so that the system copies a buffer while it is still in a cache.
const bufferBytes = 256 << 10

func (w *behind) sendIfFull() error {
	if len(w.buf) < bufferBytes {
		return nil
	}
	return w.send()
}

// send does not wait for this write, so its error comes from a later call.
func (w *behind) send() error {
	if len(w.buf) == 0 {
		return nil
	}
	if err := w.wait(); err != nil {
		return err
	}
	data, written := w.buf, make(chan error, 1)
	w.buf, w.spare, w.written = w.spare[:0], data, written
	go func() {
		_, err := w.out.Write(data)
		written <- err
	}()
	return nil
}

func (w *behind) wait() error {
	if w.written == nil {
		return nil
	}
	defer func() { w.written = nil }()
	return <-w.written
}

func (w *behind) close() error {
	if err := w.send(); err != nil {
		return err
	}
	return w.wait()
}

// addCells adds a grid as a list of rows.
func (w *behind) addCells(g grid.Grid) error {
	cols, stride := g.Cols(), (g.Cols()+7)/8
	w.buf = append(w.buf, '[')
	for bits := g.PBM()[len(g.PBM())-g.Rows()*stride:]; len(bits) > 0; bits = bits[stride:] {
		if err := w.sendIfFull(); err != nil {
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
