package record

import (
	"bufio"
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"slices"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/parquet/writer"
	"github.com/snakeq/snakeq/internal/storage"
)

// A spool keeps records in a temporary file while it learns their columns, and then writes them as a table.
type spool struct {
	to Target
	// last names the columns that come after all others, in their order. If it is set, a grid that is null has its column too.
	last     []string
	newTable func(columns []field.Type) (Writer, error)
	file     *storage.Temporary
	buffer   *bufio.Writer
	encoder  *gob.Encoder

	columns  []field.Type
	declared []*field.Type  // what each column has last been merged with
	places   map[string]int // by their folded names
	holders  map[int]bool   // the columns that have held a grid
	current  []field.Type   // of the records that are being added
	text     []byte         // holds the JSON of the values that snakeq adds to the current record
	count    int
	record   spooled
}

type spooled struct {
	Values [][]byte // by column; it may lack those at the end
	PBM    []byte
}

func newSpool(to Target, last []string, newTable func([]field.Type) (Writer, error)) (*spool, error) {
	file, err := storage.CreateTemporary(to.Dir)
	if err != nil {
		return nil, err
	}
	s := &spool{to: to, last: last, newTable: newTable, file: file, places: map[string]int{}, holders: map[int]bool{}}
	s.buffer = bufio.NewWriterSize(file, bufferBytes)
	s.encoder = gob.NewEncoder(s.buffer)
	return s, nil
}

func (s *spool) SetColumns(columns []field.Type) error {
	s.current = columns
	return field.CheckNames(columns)
}

// fieldOf returns a value as the temporary file holds it.
func (s *spool) fieldOf(v *field.Value, column *field.Type) field.Field {
	if v.Kind == field.FieldValue {
		f := *v.Field
		f.Name = column.Name
		return f
	}
	start := len(s.text)
	s.text = appendJSON(s.text, v)
	return field.Field{Name: column.Name, JSON: s.text[start:], Type: column}
}

func (s *spool) Add(values []field.Value, g grid.Grid) error {
	if err := s.Declare(values, g); err != nil {
		return err
	}
	s.count++
	return s.encoder.Encode(&s.record)
}

// Declare makes the columns fit a record.
func (s *spool) Declare(values []field.Value, g grid.Grid) error {
	clear(s.record.Values)
	s.record.PBM, s.text = g.PBM(), s.text[:0]
	for i := range values {
		own := s.fieldOf(&values[i], &s.current[i])
		f := &own
		if err := s.capacity().Check(f.Name, f); err != nil {
			return err
		}
		if g.Rows() == 0 && bytes.Equal(f.JSON, field.Grid) && s.last == nil {
			continue // a column of only nulls, named grid, would hide the grids of another
		}
		place, err := s.placeOf(f.Name)
		if err != nil {
			return err
		}
		if field.HoldsGrid(f) || f.KeepsGrid {
			s.holders[place] = true
		}
		value, err := s.take(place, f)
		if err != nil {
			return err
		}
		if g.Rows() == 0 {
			value = bytes.ReplaceAll(value, field.Grid, []byte("null"))
		}
		s.record.Values[place] = value
	}
	return nil
}

func (s *spool) capacity() field.Capacity {
	if s.to.Format == CSV {
		return csvCapacity
	}
	return writer.Capacity
}

// take returns the form of a value that the format needs.
func (s *spool) take(place int, f *field.Field) ([]byte, error) {
	if s.to.Format == CSV {
		return f.JSON, checkCSV(f.Name, f)
	}
	return writer.StoredForm(f), s.widen(place, f)
}

func (s *spool) placeOf(name string) (int, error) {
	place, isKnown := s.places[field.Fold(name)]
	switch {
	case isKnown:
		return place, nil
	case len(s.columns) == field.MaxColumns:
		return 0, field.Unfit(name, field.TooManyColumns)
	}
	s.places[field.Fold(name)] = len(s.columns)
	s.columns, s.declared = append(s.columns, field.Type{Name: name}), append(s.declared, nil)
	s.record.Values = append(s.record.Values, nil)
	return len(s.columns) - 1, nil
}

// widen makes a column's type fit one more value.
func (s *spool) widen(place int, f *field.Field) error {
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
		return field.Unfit(f.Name, field.AnotherType)
	}
	return nil
}

func (s *spool) Flush() error { return nil }

func (s *spool) Abort() { s.file.Close() }

func (s *spool) Close() error {
	defer s.Abort()
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	gathered, err := s.gatherGrids()
	if err != nil {
		return err
	}
	if len(s.columns) == 0 {
		s.columns = []field.Type{{Name: "grid", Kind: field.Cells}} // a table needs one
	}
	columns, places := s.ordered()
	table, err := s.newTable(columns)
	if err != nil {
		return err
	}
	decoder := gob.NewDecoder(bufio.NewReaderSize(io.NewSectionReader(s.file, 0, 1<<62), bufferBytes))
	fields, values := make([]field.Field, len(s.columns)), make([]field.Value, len(s.columns))
	for range s.count {
		var record spooled
		if err := decoder.Decode(&record); err != nil {
			return fmt.Errorf("reading a temporary file: %w", err)
		}
		g, _ := grid.FromPBM(record.PBM) // without bytes, it is zero
		clear(values)
		for i, json := range record.Values {
			if len(json) > 0 {
				fields[i].JSON = json
				values[places[i]].SetField(&fields[i])
			}
		}
		if gathered >= 0 && values[places[gathered]].Kind == field.Absent && g.Rows() > 0 {
			values[places[gathered]].SetGrid()
		}
		if err := table.Add(values, g); err != nil {
			return err
		}
	}
	return table.Close()
}

// ordered returns the columns as the table has them, and the place there of each of s.columns.
func (s *spool) ordered() (columns []field.Type, places []int) {
	columns, places = slices.Clone(s.columns), make([]int, len(s.columns))
	slices.SortStableFunc(columns, func(a, b field.Type) int { return slices.Index(s.last, a.Name) - slices.Index(s.last, b.Name) })
	for i, c := range columns {
		places[s.places[field.Fold(c.Name)]] = i
	}
	return columns, places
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
	return place, s.widen(place, &field.Field{Name: "grid", JSON: field.Grid})
}
