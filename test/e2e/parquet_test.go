//go:build unix && full

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/test/testenv"
)

// With the first, a file is copied with more columns. With the others, it is written from its schema.
var waysToLabelParquet = []string{"", "--keep-grid=false", "--only solved,no_route,invalid,target_blocked"}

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
			if name == "maze" && flags == "--keep-grid=false" {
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
		for _, flags := range [][]string{nil, {"--redis="}, {"--keep-grid=false", "--redis="}} {
			s.run(0, append([]string{"label", "in.parquet", "-o", "out.parquet", "--free", " "}, flags...)...)
			d.Verify(t, stdout(s.run(0, "run", "--redis=", "out.parquet", "--free", " ")))
			s.run(0, "check", "--redis=", "out.parquet", "--free", " ", "--stats")
		}
	}
}

func TestALateErrorColumnAndALargeGridInParquet(t *testing.T) {
	s := newShell(t)
	s.duckDB(`copy (select i as id, [[0,0],[0,7 * (i = 5000)::int]] as grid from range(6000) r(i)) to 'in.parquet' (row_group_size 2048)`)
	s.fails(1, "label in.parquet -o out.parquet", "1 invalid")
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
	s.fails(1, "label in.parquet -o out.parquet", "36 grids", "2 invalid")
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
			want := want
			if flags == "--keep-grid=false" { // the grid gets another type
				want = "origin"
			}
			if got := s.duckDB("select key::text from parquet_kv_metadata('out.parquet') order by 1"); got != want {
				t.Errorf("with %s and %q, the keys are %q", column, flags, got)
			}
		}
	}
}

// pyarrow takes the metadata of pandas from Arrow's schema, and not from the footer.
func TestTheMetadataOfPandasGoesFromArrowsSchemaToo(t *testing.T) {
	s := newShell(t)
	s.arrow("write", "in.parquet")
	s.fails(0, "label in.parquet -o once.parquet", "3 grids")
	for command, isKept := range map[string]bool{
		"label in.parquet":                   true,
		"label in.parquet --only solved":     true,
		"label in.parquet --keep-grid=false": false, // the grid has another type
		"label once.parquet":                 false, // moves becomes input_moves
		"label once.parquet --only solved":   false,
	} {
		s.fails(0, command+" -o out.parquet", "3 grids")
		keys := slices.Sorted(maps.Keys(s.arrow("keys", "out.parquet")))
		_, isInFooter := s.openParquet("out.parquet").Lookup("pandas")
		if slices.Contains(keys, "pandas") != isKept || isInFooter != isKept || !slices.Contains(keys, "huggingface") {
			t.Errorf("after %s, Arrow's schema has the keys %q, and the footer that of pandas: %v", command, keys, isInFooter)
		}
	}
}

func TestParquetOutputsAreThoseOfTheReleases(t *testing.T) {
	t.Parallel()
	for _, commit := range releases[1:] { // the first wrote none
		s, sample := openSample(t, commit)
		// The release of format 2 made a member optional even if the input's was required.
		read := func(name string) string {
			return strings.NewReplacer(", nullable", "", " nullable", "").Replace(fmt.Sprintf("%s", s.arrow("read", name)))
		}
		for _, c := range sample.Parquet {
			name := c.Command[strings.LastIndexByte(c.Command, ' ')+1:]
			testenv.Check(t, os.Rename(s.path(name), s.path("old.parquet")))
			s.replay(c)
			if was, is := s.openParquet("old.parquet").Schema().Columns(), s.openParquet(name).Schema().Columns(); !reflect.DeepEqual(was, is) {
				t.Errorf("%s wrote the columns %q, and writes %q", c.Command, was, is)
			}
			if was, is := read("old.parquet"), read(name); was != is {
				t.Errorf("%s wrote\n%s\nand writes\n%s", c.Command, was, is)
			}
		}
	}
}

type arrowColumn struct {
	Type, Notes string
	Values      []json.RawMessage
}

func (s shell) arrow(args ...string) (columns map[string]arrowColumn) {
	s.t.Helper()
	cmd := testenv.Command(binaries.Arrow(s.t), args...)
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 && json.Unmarshal(out, &columns) != nil {
		s.t.Fatalf("Arrow cannot %s: %v\n%s", args, err, out)
	}
	return columns
}

func TestArrowOpensTheParquet(t *testing.T) {
	s := newShell(t)
	want := s.writeCases(sampleCases(1))
	s.run(1, "label", "in.jsonl", "-o", "out.parquet")
	got := s.arrow("read", "out.parquet")
	for name, kind := range map[string]string{"note": "utf8", "score": "float64", "ok": "bool", "tags": "list<element: utf8", "meta": "struct<level: int64", "maze": "list<element: list<"} {
		contains(t, got[name].Type, kind)
		for i, rec := range want {
			if value := got[name].Values[i]; !sameJSON(value, rec[name]) && string(value) != asText(rec[name]) && i != 7 {
				t.Errorf("%s of record %d is %s, want %s", name, i, value, rec[name])
			}
		}
	}

	s.arrow("write", "typed.parquet")
	s.fails(2, "label typed.parquet", `"blob" has bytes that are no text`)
	contains(t, s.run(0, "label", "typed.parquet", "--fields", "huge,double,day,time,price,counts").Out.String(),
		`{"huge":18446744073709551615,"double":2.0,"day":"2024-02-29","time":"2024-02-29T12:00:00.123456Z","price":-12.34,"counts":{"k":1,"l":null}}`)

	s.run(0, "run", "typed.parquet", "-o", "rows.parquet")
	if moves := s.arrow("read", "rows.parquet")["moves"]; fmt.Sprintf("%s", moves) != "{int64  [2 1 1]}" {
		t.Errorf("the moves are %s", moves)
	}
}

func (s shell) duckDB(query string) string {
	s.t.Helper()
	cmd := testenv.Command(binaries.DuckDB(s.t), query)
	cmd.Dir = s.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", query, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestArrowAndDuckDBReadALabelledFolderAsOneTable(t *testing.T) {
	s, _ := withFleet(t)
	s.worker()
	s.put("arrow/.keep", "", "duck/.keep", "")
	s.arrow("write", "arrow/0.parquet")
	s.arrow("write", "arrow/1.parquet")
	s.fails(0, "label arrow --output-dir arrow-out --shared", "6 grids")
	got := s.arrow("read", "arrow-out/0.parquet", "arrow-out/1.parquet")
	for name, column := range s.arrow("read", "arrow/0.parquet", "arrow/1.parquet") {
		if !reflect.DeepEqual(got[name], column) {
			t.Errorf("%s is %s, want %s", name, got[name], column)
		}
	}
	if moves := fmt.Sprintf("%s %s", got["moves"], got["error"].Type); moves != "{int64  [2 1 1 2 1 1]} utf8" {
		t.Errorf("the moves are %s", moves)
	}

	// Only one shard has invalid records, and one has no records. moves is a column of the input too.
	for shard, where := range []string{"i < 5000", "i between 5000 and 5009", "false"} {
		s.duckDB(fmt.Sprintf(`copy (select i as id, case when i = 5003 then [[0,7],[0,0]] when i = 5004 then null else [[0,0,0],[0,0,i %% 2]] end as maze,
			i * 1.5 as moves, interval (i) day as span, md5(i::text)::uuid as key, {'a': [i, null]} as nested, i::text::blob as picture
			from range(6000) r(i) where %s) to 'duck/%d.parquet' (row_group_size 2048, compression zstd)`, where, shard))
	}
	s.fails(1, "label duck --output-dir out --shared --paths", "5,010 grids", "2 invalid", "3 files")
	s.fails(1, "label duck --output-dir filtered --only solved", "the filters kept 2,504")
	for query, want := range map[string]string{
		`select outcome, count(*), min(moves), min(path), count(error), count(distinct hash), count(distinct id % 2) from 'out/*.parquet' group by 1 order by 1`: "invalid,2,,,2,0,2\nsolved,2504,2,DR,0,1,1\ntarget_blocked,2504,-1,,0,1,1",
		`select count(*) from (select id, maze, input_moves, span, key, nested, picture from 'out/*.parquet' intersect select * from 'duck/*.parquet')`:          "5010",
		`select count(*), max(id % 2), sum(input_moves)::int, count(error) from 'filtered/*.parquet'`:                                                            "2504,0,9401274,0",
	} {
		if got := s.duckDB(query); got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", query, got, want)
		}
	}
	for _, dir := range []string{"out", "filtered"} {
		if got := s.arrow("read", dir+"/0.parquet", dir+"/1.parquet", dir+"/2.parquet"); len(got["hash"].Values) < 2504 {
			t.Errorf("Arrow finds %d rows in %s", len(got["hash"].Values), dir)
		}
	}
}
