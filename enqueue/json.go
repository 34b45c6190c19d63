package enqueue

import (
	"encoding/json"

	"github.com/snakeq/snakeq/grid"
	"github.com/snakeq/snakeq/solver"
)

type rowJSON struct {
	Source   string         `json:"source,omitzero"`
	Member   string         `json:"member,omitzero"`
	Index    *int           `json:"index,omitzero"`
	ID       string         `json:"id,omitzero"`
	Expected *int           `json:"expected,omitzero"`
	Hash     *hashJSON      `json:"hash,omitzero"`
	Rows     int            `json:"rows,omitzero"`
	Cols     int            `json:"cols,omitzero"`
	Outcome  solver.Outcome `json:"outcome,omitzero"`
	Moves    *int           `json:"moves,omitzero"`
	Cached   bool           `json:"cached"`
	Path     string         `json:"path,omitzero"`
	Error    string         `json:"error,omitzero"`
}

// MarshalJSON returns the object that the commands print for the row.
func (r Row) MarshalJSON() ([]byte, error) {
	j := rowJSON{
		Source: r.Source, Member: r.Member, ID: r.ID, Expected: r.Expected, Rows: r.Rows, Cols: r.Cols,
		Outcome: r.Outcome, Cached: r.Cached, Path: r.Path, Error: r.Error,
	}
	// A program may number records that have no source.
	if r.Source != "" || r.Index != 0 {
		j.Index = &r.Index
	}
	if r.Error == "" {
		j.Hash = (*hashJSON)(&r.Hash)
	}
	if r.Answered() {
		j.Moves = &r.Moves
	}
	return json.Marshal(j)
}

// UnmarshalJSON reads a row as the commands print it, or as encoding/json writes its bare fields.
func (r *Row) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var row Row
	j := rowJSON{Index: &row.Index, Hash: (*hashJSON)(&row.Hash), Moves: &row.Moves}
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	*r = Row{j.Source, j.Member, row.Index, j.ID, j.Expected, row.Hash, j.Rows, j.Cols, j.Outcome, row.Moves, j.Cached, j.Path, j.Error}
	return nil
}

type hashJSON grid.Hash

func (h *hashJSON) MarshalJSON() ([]byte, error) { return json.Marshal(grid.Hash(*h).String()) }

func (h *hashJSON) UnmarshalJSON(data []byte) error {
	var digits string
	if json.Unmarshal(data, &digits) != nil {
		return json.Unmarshal(data, (*grid.Hash)(h))
	}
	hash, err := grid.ParseHash(digits)
	*h = hashJSON(hash)
	return err
}
