package e2e

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/test/testenv"
)

// With the first, a file is copied with more columns. With the others, it is written from its schema.
var waysToLabelParquet = []string{"--keep-grid", "", "--keep-grid --only solved,no_route,invalid,target_blocked"}

func (s shell) openParquet(name string) *parquet.File {
	data := []byte(s.read(name))
	return testenv.Must(parquet.OpenFile(bytes.NewReader(data), int64(len(data))))
}

func TestArrowReadsBackEveryTypeAndTheMetadata(t *testing.T) {
	s := newShell(t)
	s.arrow("write", "in.parquet")
	want := s.arrow("read", "in.parquet")
	contains(t, fmt.Sprint(want["pair"].Type, want["zoned"].Type, want["long"].Type, want["clock"].Notes), "fixed_size_list", "Asia/Tokyo", "large_utf8", "noon")
	for _, flags := range waysToLabelParquet {
		s.fails(0, "label in.parquet -o out.parquet "+flags, "3 grids")
		got := s.arrow("read", "out.parquet")
		for name, column := range want {
			if name == "maze" && flags == "" {
				column.Type = strings.Replace(column.Type, "int64", "int8", 1)
			}
			if !reflect.DeepEqual(got[name], column) {
				t.Errorf("with %q, %s is %s, want %s", flags, name, got[name], column)
			}
		}
		if value, _ := s.openParquet("out.parquet").Lookup("huggingface"); value != `{"info":{}}` || fmt.Sprintf("%s", got["moves"].Values) != "[2 1 1]" {
			t.Errorf("with %q, the metadata is %q, and the moves are %s", flags, value, got["moves"])
		}
	}
}

func TestDuckDBReadsBackEveryType(t *testing.T) {
	s := newShell(t)
	const columns = `i as id, i::tinyint as a, i::utinyint as b, i::smallint as c, (i * 40000000)::uinteger as d, 18446744073709551615::ubigint - i::ubigint as e,
		(i / 3)::float as f, case i when 3 then 'nan'::double else -i / 7 end as g, (i / 8)::decimal(4, 2) as h, (i / 8)::decimal(15, 3) as j, (-i / 8)::decimal(30, 5) as k,
		date '1960-02-28' + i::int as l, time '23:00:00.5' as m, make_timestamp(i * 123456789) as n, make_timestamp_ns(i * 123456789) as o, '2024-01-01 12:00:00+02'::timestamptz as p,
		interval (i) month + interval (i) second as q, md5(i::text)::uuid as r, unhex(md5(i::text)) as s, i % 2 = 0 as t, nullif(repeat('é', i), '') as u,
		[[i, null, 300 * i], [], null] as v, {'x': [{'y': i}], 'z': null::int} as w, map {i: ['a'], -1: null} as x, 'b'::enum('a', 'b') as y`
	s.duckDB(`copy (select ` + columns + `, case i when 77 then [[0,0],[0]] else [[0,0,0],[0,0,i % 2]] end as maze from range(100) r(i)) to 'in.parquet' (kv_metadata {origin: 'a test'})`)
	s.put("copy.parquet", s.read("in.parquet"), "other.jsonl", "[[0,0],[0,0]]\n")
	kept := "id, a, b, c, d, e, f, g, h, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y"
	types := func(name string) string {
		return s.duckDB("select column_name, column_type from (describe select " + kept + " from '" + name + "')")
	}
	for _, flags := range append(waysToLabelParquet, "copy.parquet", "other.jsonl") {
		s.fails(1, "label in.parquet -o out.parquet "+flags, "invalid")
		if got, want := types("out.parquet"), types("in.parquet"); got != want {
			t.Errorf("with %q, the types are\n%s\nwant\n%s", flags, got, want)
		}
		for query, want := range map[string]string{
			"select count(*) from (select " + kept + " from 'out.parquet' intersect select " + kept + " from 'in.parquet')": "100",
			"select distinct id from 'out.parquet' where error is not null":                                                 "77",
			"select count(distinct id) from 'out.parquet' where d > 3000000000 and c >= 70 and outcome = 'solved'":          "12",
			"select count(stats_min_value) from parquet_metadata('out.parquet') where path_in_schema = 'q'":                 "0",
			"select value::text from parquet_kv_metadata('out.parquet') where key = 'origin'":                               "a test",
		} {
			if got := s.duckDB(query); got != want {
				t.Errorf("with %q, %s gives %q, want %q", flags, query, got, want)
			}
		}
	}
}

// Arrow ends a page inside a record, which parquet-go never does.
func TestParquetOfManyPagesFromArrow(t *testing.T) {
	s, _ := withRedis(t)
	d := testenv.NewDataset(t, "g.pbm", 3300, 101, 1)
	for _, form := range []string{"cells", "rows"} {
		cmd := testenv.Command(binaries.Arrow(t), form, s.path("in.parquet"))
		cmd.Stdin = bytes.NewReader(testenv.Must(os.ReadFile(d.Path)))
		testenv.Check(t, cmd.Run())
		for _, flags := range [][]string{{"--keep-grid"}, {"--keep-grid", "--redis="}, {"--redis="}} {
			s.run(0, append([]string{"label", "in.parquet", "-o", "out.parquet", "--free", " "}, flags...)...)
			d.Verify(t, stdout(s.run(0, "run", "--redis=", "out.parquet", "--free", " ")))
			s.run(0, "check", "--redis=", "out.parquet", "--free", " ", "--stats")
		}
	}
}

func TestALateErrorColumnAndALargeGridInParquet(t *testing.T) {
	s := newShell(t)
	s.duckDB(`copy (select i as id, [[0,0],[0,7 * (i = 5000)::int]] as grid from range(6000) r(i)) to 'in.parquet' (row_group_size 2048)`)
	s.fails(1, "label in.parquet --keep-grid -o out.parquet", "1 invalid")
	in := s.read("in.parquet")
	if got := s.duckDB("select count(*), count(moves), min(id) filter (error is not null), count(error) from 'out.parquet'"); got != "6000,5999,5000,1" || !strings.HasPrefix(s.read("out.parquet"), in[:len(in)/2]) {
		t.Errorf("the copy has %s", got)
	}
	if got := s.arrow("read", "out.parquet")["error"].Values; len(got) != 6000 || !bytes.Contains(got[5000], []byte("neither free nor a wall")) {
		t.Errorf("Arrow finds %d errors", len(got))
	}

	s.fails(0, "gen --count 2 --size 2500x2301 -o large.pbm", "2 grids")
	s.fails(0, "label large.pbm -o large.parquet", "2 grids")
	if got, want := s.run(0, "run", "large.parquet", "--fields", "hash").Out.String(), s.run(0, "run", "large.pbm", "--fields", "hash").Out.String(); got != want {
		t.Errorf("the grids have become\n%swant\n%s", got, want)
	}
	if got := s.duckDB("select distinct len(grid), len(grid[1]), len(grid[2500]) from 'large.parquet'"); got != "2500,2301,2301" {
		t.Errorf("DuckDB finds grids of %s", got)
	}
}

func TestADamagedFileIsNotCopied(t *testing.T) {
	s := newShell(t)
	s.writeCases(sampleCases(1))
	data := []byte(s.read("in.parquet"))
	clear(data[s.openParquet("in.parquet").Metadata().RowGroups[1].Columns[1].MetaData.DataPageOffset:][:20])
	s.put("in.parquet", string(data))
	s.fails(1, "label in.parquet --keep-grid -o out.parquet", "36 grids", "2 invalid")
	if got := s.duckDB("select count(*), count(error) from 'out.parquet'"); got != "36,2" {
		t.Errorf("the output has %s", got)
	}
}

func TestMetadataThatWouldMisleadIsDropped(t *testing.T) {
	s := newShell(t)
	for column, want := range map[string]string{"level": "origin\npandas", "moves": "origin"} {
		s.duckDB(`copy (select [[0,0],[0,0]] as grid, true as ` + column + `) to 'in.parquet' (kv_metadata {origin: 'a', pandas: '{}', 'avro.schema': '{}', 'ARROW:schema': 'AAAA'})`)
		for _, flags := range waysToLabelParquet {
			s.fails(0, "label in.parquet -o out.parquet "+flags, "1 grid")
			if got := s.duckDB("select key::text from parquet_kv_metadata('out.parquet') order by 1"); got != want {
				t.Errorf("with %s and %q, the keys are %q", column, flags, got)
			}
		}
	}
}
