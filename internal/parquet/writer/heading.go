package writer

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/snakeq/snakeq/internal/parquet/footer"
)

// A Heading is a column of a table that has been written. Receipts store it as JSON.
type Heading struct {
	Name string `json:"name"`
	Type string `json:"type,omitzero"` // in Parquet
}

func headingsOf(names []string, schema []format.SchemaElement) []Heading {
	headings := make([]Heading, len(names))
	for i, name := range footer.TypeNames(schema) {
		if i < len(names) { // a schema that nests too deep seems to have more
			headings[i] = Heading{names[i], name}
		}
	}
	return headings
}
