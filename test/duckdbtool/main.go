// Command duckdbtool lets tests ask DuckDB. It is a module of its own, since DuckDB needs cgo.
//
//	duckdbtool SQL    runs the statements, and prints the rows of the last as CSV
package main

import (
	"database/sql"
	"encoding/csv"
	"log"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: duckdbtool SQL")
	}
	if err := query(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func query(statements string) error {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.Query(statements)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	var records [][]string
	for rows.Next() {
		values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		record := make([]string, len(values))
		for i, value := range values {
			record[i] = value.String
		}
		records = append(records, record)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return csv.NewWriter(os.Stdout).WriteAll(records)
}
