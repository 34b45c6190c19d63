package record

import (
	"encoding/json"
	"slices"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/internal/base/field"
)

// MarshalJSON returns the object that the commands print for the row.
func (r Row) MarshalJSON() ([]byte, error) {
	columns := RowColumns
	if r.Source == "" && r.Index != 0 { // a program may number records that have no source
		columns = slices.Clone(columns)
		i := slices.IndexFunc(columns, func(c Column[Record]) bool { return c.Name == "index" })
		columns[i].Value = func(r *Record, v *field.Value) { v.SetInt(r.Index) }
	}
	return columns.JSON(&Record{Row: &r}), nil
}

// UnmarshalJSON reads a row as the commands print it, or as encoding/json writes its bare fields.
func (r *Row) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	type bareRow Row // its fields have the names of the columns
	var row struct {
		bareRow
		Hash hashJSON
	}
	if err := json.Unmarshal(data, &row); err != nil {
		return err
	}
	*r = Row(row.bareRow)
	r.Hash = grid.Hash(row.Hash)
	return nil
}

type hashJSON grid.Hash

func (h *hashJSON) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var digits string
	if json.Unmarshal(data, &digits) != nil {
		return json.Unmarshal(data, (*grid.Hash)(h))
	}
	hash, err := grid.ParseHash(digits)
	*h = hashJSON(hash)
	return err
}
