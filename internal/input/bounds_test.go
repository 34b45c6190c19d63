package input

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/base/field"
)

// heapWhile returns the most that is in use, in megabytes, after each of some records.
func heapWhile(r *Reader, every int) (records int, peak uint64) {
	var before, now runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	for range r.All() {
		if records++; records%every == 0 {
			runtime.GC()
			runtime.ReadMemStats(&now)
			peak = max(peak, now.HeapAlloc-min(before.HeapAlloc, now.HeapAlloc))
		}
	}
	return records, peak >> 20
}

func TestAZipOfTooManyEntriesIsRefusedBeforeTheyAreKept(t *testing.T) {
	archive := func(entries int) []byte {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		must(must(w.Create("g.json")).Write([]byte(grids.Replace("$A"))))
		for range entries - 1 {
			must(w.CreateRaw(&zip.FileHeader{Name: "d/"}))
		}
		return must(&out, w.Close()).Bytes()
	}
	expect(t, "at the limit", readBytes(t, archive(maxStreamedEntries), Options{}), a)
	data := archive(maxStreamedEntries + 1<<16)
	expect(t, "past it", readBytes(t, data, Options{}), "!more than 150,000 entries")
	expect(t, "as a file", slices.Collect(must(openBytes("g", len(data), bytes.NewReader(data), Options{})).All()), a)
	// The count that a zip states is not what archive/zip goes by.
	end := bytes.LastIndex(data, []byte("PK\x06\x06"))
	for _, at := range []int{24, 32} {
		binary.LittleEndian.PutUint64(data[end+at:], (maxStreamedEntries+1<<16)%(1<<16))
	}
	expect(t, "with a false count", readBytes(t, data, Options{}), "!more than 150,000 entries")
}

func TestOneMembersAnswersAreInMemoryAtATime(t *testing.T) {
	var members []packed
	for i := range 12 {
		members = append(members, files(fmt.Sprint(i, ".in"), "$A", fmt.Sprint(i, ".out"), strings.Repeat("2\n", 300_000))...)
	}
	if records, peak := heapWhile(must(OpenReader("", bytes.NewReader(zipped(members...)), Options{})), 1); records != 24 || peak > 15 {
		t.Errorf("%d records in %d MB", records, peak)
	}
}

func TestAnObjectOfRecordsStreams(t *testing.T) {
	var text bytes.Buffer
	for i := range 100_000 {
		fmt.Fprintf(&text, grids.Replace(`,"case %d":{"note":"%0100[1]d","grid":$A}`), i)
	}
	r := must(OpenReader("", io.MultiReader(strings.NewReader("{"), bytes.NewReader(text.Bytes()[1:]), strings.NewReader("}")), withFields()))
	if records, peak := heapWhile(r, 20_000); records != 100_000 || peak > 30 {
		t.Errorf("%d records in %d MB", records, peak)
	}
	runtime.KeepAlive(&text)
}

func TestTheFieldsOfARecordAreBoundedTogether(t *testing.T) {
	type record struct {
		A, B, C, D, E []string
		Grid, Small   string
	}
	large := slices.Repeat([]string{strings.Repeat("x", 1000)}, 14_000)
	rec := record{large, large, large, large, large, "001\n000", "s"}
	for name, data := range map[string][]byte{"json": must(json.Marshal(rec)), "parquet": asParquet([]record{rec}, parquet.Compression(&parquet.Snappy))} {
		records := readBytes(t, data, withFields())
		expect(t, name, records, a)
		var faults []string
		for _, f := range records[0].Fields {
			faults = append(faults, f.Fault)
		}
		if want := append(make([]string, 4), field.RecordTooLong, "", ""); !slices.Equal(faults, want) {
			t.Errorf("%s: the faults are %q", name, faults)
		}
	}
}

func TestParquetReadsOnlyTheFieldsThatAreKept(t *testing.T) {
	type record struct{ Bulk, Grid, Moves string }
	data := asParquet(slices.Repeat([]record{{strings.Repeat("x", 10_000), "001\n000", "2"}}, 400), parquet.SkipPageBounds("Bulk"), parquet.DataPageStatistics(false))
	file := &watchedFile{ReaderAt: bytes.NewReader(data)}
	records := slices.Collect(must(openBytes("g", len(data), file, Options{KeepFields: "moves,path"})).All())
	if got := slices.Compact(fieldsOf(records)); !slices.Equal(got, []string{`Moves="2"`}) || file.bytes > len(data)/20 {
		t.Errorf("it kept %q, and read %d bytes of %d", got, file.bytes, len(data))
	}
}

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("injected") }

func TestAPanicWhileAStreamIsReadReachesTheCaller(t *testing.T) {
	err := fault.Catch(func() error { return readAll(t, panicking{}, Options{})[0].Err })
	if !errors.As(err, new(*fault.Panic)) {
		t.Errorf("got %v", err)
	}
}
