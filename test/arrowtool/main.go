// Command arrowtool lets tests use Apache Arrow's Parquet reader and writer. It is a
// module of its own, so that snakeq does not depend on Arrow.
//
//	arrowtool read FILE...  prints each column's type and values, as one JSON object; the files must have one schema
//	arrowtool keys FILE     prints the keys inside the schema of Arrow that the file stores, as those of a JSON object
//	arrowtool write FILE    writes a sample that has grids, and columns of many types
//	arrowtool cells FILE    writes the binary PBMs of stdin as lists of lists of int64, with an id
//	arrowtool rows FILE     writes them as lists of row strings, with a second such list
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) >= 2 && args[0] == "read":
		err = read(args[1:])
	case len(args) == 2 && args[0] == "keys":
		err = printKeys(args[1])
	case len(args) == 2 && args[0] == "write":
		err = write(args[1])
	case len(args) == 2 && args[0] == "cells":
		err = convert(args[1], cells)
	case len(args) == 2 && args[0] == "rows":
		err = convert(args[1], rowStrings)
	default:
		log.Fatal("usage: arrowtool read FILE... | keys FILE | write FILE | cells FILE | rows FILE")
	}
	if err != nil {
		log.Fatal(err)
	}
}

type column struct {
	Type   string
	Notes  string // its own metadata
	Values []json.RawMessage
}

func read(names []string) error {
	columns := map[string]column{}
	var schema string
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		table, err := pqarrow.ReadTable(context.Background(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		// DuckDB declares some columns required in a file where they have no nulls.
		own := strings.NewReplacer(", nullable", "", " nullable", "").Replace(table.Schema().String())
		if schema = cmp.Or(schema, own); own != schema {
			return fmt.Errorf("%s has the %s\nand the files before it have the %s", name, own, schema)
		}
		if err := addValues(columns, table); err != nil {
			return err
		}
	}
	return json.NewEncoder(os.Stdout).Encode(columns)
}

func printKeys(name string) error {
	f, err := file.OpenParquetFile(name, false)
	if err != nil {
		return err
	}
	defer f.Close()
	stored, err := base64.StdEncoding.DecodeString(*f.MetaData().KeyValueMetadata().FindValue("ARROW:schema"))
	if err != nil {
		return err
	}
	r, err := ipc.NewReader(bytes.NewReader(stored))
	if err != nil {
		return err
	}
	keys := map[string]struct{}{}
	for _, key := range r.Schema().Metadata().Keys() {
		keys[key] = struct{}{}
	}
	return json.NewEncoder(os.Stdout).Encode(keys)
}

func addValues(columns map[string]column, table arrow.Table) error {
	for i, f := range table.Schema().Fields() {
		note, _ := f.Metadata.GetValue("note")
		c := column{Type: f.Type.String(), Notes: note, Values: columns[f.Name].Values}
		for _, chunk := range table.Column(i).Data().Chunks() {
			for row := range chunk.Len() {
				value, err := json.Marshal(chunk.GetOneForMarshal(row))
				if err != nil {
					return err
				}
				c.Values = append(c.Values, value)
			}
		}
		columns[f.Name] = c
	}
	return nil
}
