package main

import (
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

const sample = `[
	{"maze": [[0,0,1],[0,0,0]], "small": -8, "unsigned": 4000000000, "huge": "18446744073709551615", "single": 0.1, "double": 2, "half": 1.5,
	 "flag": true, "text": "é\n\"", "blob": "AP8=", "day": "2024-02-29", "time": "2024-02-29T12:00:00.123456Z", "price": "-12.34",
	 "lists": [[1,null],[],null], "record": {"z": 1, "a": ["x"]}, "counts": [{"key":"k","value":1},{"key":"l","value":null}],
	 "records": [{"z": 1, "a": []}, null, {"z": null, "a": ["y","z"]}],
	 "pair": [3,4], "zoned": "2024-02-29T12:00:00.123+09:00", "long": "text", "clock": "12:30:00.000001", "fixed": "AAEC", "kind": "hard"},
	{"maze": [[0,0],[0,0]], "pair": [0,null]},
	{"maze": [[0,0],[0,0]], "lists": [], "record": {"z": null, "a": null}, "counts": [], "records": [], "text": "", "pair": [5,6]}
]`

func write(name string) error {
	numbers := arrow.PrimitiveTypes
	record := arrow.StructOf(optional("z", numbers.Int16), optional("a", arrow.ListOf(arrow.BinaryTypes.String)))
	schema := arrow.NewSchema([]arrow.Field{
		optional("maze", arrow.ListOf(arrow.ListOf(numbers.Int64))), optional("small", numbers.Int8), optional("unsigned", numbers.Uint32),
		optional("huge", numbers.Uint64), optional("single", numbers.Float32), optional("double", numbers.Float64),
		optional("half", arrow.FixedWidthTypes.Float16), optional("flag", arrow.FixedWidthTypes.Boolean),
		optional("text", arrow.BinaryTypes.String), optional("blob", arrow.BinaryTypes.Binary), optional("day", numbers.Date32),
		optional("time", arrow.FixedWidthTypes.Timestamp_us), optional("price", &arrow.Decimal128Type{Precision: 20, Scale: 2}),
		optional("lists", arrow.ListOf(arrow.ListOf(numbers.Int32))), optional("record", record),
		optional("counts", arrow.MapOf(arrow.BinaryTypes.String, numbers.Int64)), optional("records", arrow.ListOf(record)),
		// Only the file's metadata says what these are.
		optional("pair", arrow.FixedSizeListOf(2, numbers.Int32)), optional("zoned", &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "Asia/Tokyo"}),
		optional("long", arrow.BinaryTypes.LargeString), optional("kind", &arrow.DictionaryType{IndexType: numbers.Int32, ValueType: arrow.BinaryTypes.String}),
		{Name: "clock", Type: arrow.FixedWidthTypes.Time64us, Nullable: true, Metadata: arrow.NewMetadata([]string{"note"}, []string{"noon"})},
		optional("fixed", &arrow.FixedSizeBinaryType{ByteWidth: 3}),
	}, new(arrow.NewMetadata([]string{"huggingface", "pandas"}, []string{`{"info":{}}`, `{"pandas_version":"2"}`})))
	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(sample))
	if err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return pqarrow.WriteTable(array.NewTableFromRecords(schema, []arrow.RecordBatch{rows}), file, 2, nil, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
}

func optional(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}
