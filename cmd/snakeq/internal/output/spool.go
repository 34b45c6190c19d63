package output

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"os"

	"github.com/snakeq/snakeq/cmd/snakeq/internal/report"
	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/field"
)

const maxColumns = 1000

// A spool keeps records in a temporary file while it learns their columns, and then writes them as a table.
type spool struct {
	out     io.Writer
	format  string
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder

	columns  []field.Type
	declared []*field.Type // what each column has last been merged with
	places   map[string]int
	holders  map[int]bool // the columns that have held a grid
	count    int
	record   spooled
}

type spooled struct {
	Values [][]byte // by column; it may lack those at the end
	PBM    []byte
}

// A table takes records whose columns are known.
type table interface {
	add(values [][]byte, g grid.Grid) error
	close() error
}

func newSpool(out io.Writer, format, dir string) (*spool, error) {
	file, err := os.CreateTemp(dir, ".snakeq-*")
	if err != nil {
		return nil, err
	}
	os.Remove(file.Name()) // it then goes with the process; Windows has to wait for Close
	s := &spool{out: out, format: format, file: file, buffer: bufio.NewWriterSize(file, bufferBytes), places: map[string]int{}, holders: map[int]bool{}}
	s.encoder = gob.NewEncoder(s.buffer)
	return s, nil
}

func (s *spool) Add(fields []field.Field, g grid.Grid) error {
	clear(s.record.Values)
	s.record.PBM = g.PBM()
	for i := range fields {
		f := &fields[i]
		if err := checkFit(f, s.format); err != nil {
			return err
		}
		if g.Rows() == 0 && bytes.Equal(f.JSON, field.Grid) {
			continue // a column of only nulls, named grid, would hide the grids of another
		}
		place, err := s.placeOf(f.Name)
		if err != nil {
			return err
		}
		if f.HoldsGrid() {
			s.holders[place] = true
		}
		value, err := s.take(place, f, g)
		if err != nil {
			return err
		}
		if g.Rows() == 0 {
			value = bytes.ReplaceAll(value, field.Grid, []byte("null"))
		}
		s.record.Values[place] = value
	}
	s.count++
	return s.encoder.Encode(&s.record)
}

// take returns the form of a value that the format needs.
func (s *spool) take(place int, f *field.Field, g grid.Grid) ([]byte, error) {
	switch {
	case s.format == report.CSV:
		return f.JSON, checkCSV(f)
	case f.Stored != nil:
		return f.Stored, s.widen(place, f, g)
	}
	return f.JSON, s.widen(place, f, g)
}

func (s *spool) placeOf(name string) (int, error) {
	place, isKnown := s.places[name]
	switch {
	case isKnown:
		return place, nil
	case len(s.columns) == maxColumns:
		return 0, unfit(name, "would be column 1001, over the limit")
	}
	s.places[name] = len(s.columns)
	s.columns, s.declared = append(s.columns, field.Type{Name: name}), append(s.declared, nil)
	s.record.Values = append(s.record.Values, nil)
	return len(s.columns) - 1, nil
}

// widen makes a column's type fit one more value.
func (s *spool) widen(place int, f *field.Field, g grid.Grid) error {
	if g.Rows()*g.Cols() > maxParquetCells && f.HoldsGrid() {
		return unfit(f.Name, fmt.Sprintf("has more than %d cells, over the limit for writing Parquet", maxParquetCells))
	}
	t := f.Type
	if t == nil {
		t = new(field.TypeOf(f.JSON))
	}
	if t == s.declared[place] {
		return nil
	}
	var ok bool
	s.declared[place] = f.Type
	if s.columns[place], ok = field.Merge(s.columns[place], *t); !ok {
		return unfit(f.Name, "has another type than in earlier records, and a column of Parquet has only one")
	}
	return nil
}

func (s *spool) Flush() error { return nil }

func (s *spool) Close() error {
	defer os.Remove(s.file.Name())
	defer s.file.Close()
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	gathered, err := s.gatherGrids()
	if err != nil {
		return err
	}
	t, err := s.newTable()
	if err != nil {
		return err
	}
	decoder := gob.NewDecoder(bufio.NewReaderSize(io.NewSectionReader(s.file, 0, 1<<62), bufferBytes))
	for range s.count {
		var record spooled
		if err := decoder.Decode(&record); err != nil {
			return fmt.Errorf("reading a temporary file: %w", err)
		}
		g, _ := grid.FromPBM(record.PBM) // without bytes, it is zero
		values := make([][]byte, len(s.columns))
		copy(values, record.Values)
		if gathered >= 0 && len(values[gathered]) == 0 && g.Rows() > 0 {
			values[gathered] = field.Grid
		}
		if err := t.add(values, g); err != nil {
			return err
		}
	}
	return t.close()
}

// gatherGrids returns the column that gets every grid, if the records have had theirs in several. Else it returns -1.
func (s *spool) gatherGrids() (int, error) {
	if len(s.holders) < 2 {
		return -1, nil
	}
	place, err := s.placeOf("grid")
	if err != nil {
		return -1, err
	}
	return place, s.widen(place, &field.Field{Name: "grid", JSON: field.Grid}, grid.Grid{})
}

func (s *spool) newTable() (table, error) {
	if len(s.columns) == 0 {
		s.columns = []field.Type{{Name: "grid", Kind: field.Cells}} // a table needs one
	}
	if s.format == report.CSV {
		return newCSV(s.out, s.columns), nil
	}
	return newParquet(s.out, s.columns)
}
