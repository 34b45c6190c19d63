package testenv

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
)

// ReadRows reads a file of result rows: Parquet, or JSON Lines that may be compressed. If its
// writer may have been killed, it reads as far as the lines are whole.
func ReadRows(t testing.TB, name string, mayBeTorn bool) (rows []Row) {
	t.Helper()
	data := Must(os.ReadFile(name))
	var err error
	switch {
	case bytes.HasPrefix(data, []byte("PAR1")):
		type stored struct {
			Index   int64  `parquet:"index,optional"`
			Hash    string `parquet:"hash,optional"`
			Outcome string `parquet:"outcome,optional"`
			Moves   int64  `parquet:"moves,optional"`
		}
		for _, r := range Must(parquet.Read[stored](bytes.NewReader(data), int64(len(data)))) {
			rows = append(rows, Row{Index: int(r.Index), Hash: r.Hash, Outcome: r.Outcome, Moves: new(int(r.Moves))})
		}
		return rows
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		data, err = io.ReadAll(Must(gzip.NewReader(bytes.NewReader(data))))
	case bytes.HasPrefix(data, []byte("\x28\xb5")):
		data, err = io.ReadAll(Must(zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1))))
	}
	if mayBeTorn {
		data, err = data[:bytes.LastIndexByte(data, '\n')+1], nil
	}
	Check(t, err)
	return Decode[Row](t, bytes.NewReader(data))
}

// ReadFolder returns the files of an output folder by their paths, without snakeq's own.
func ReadFolder(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if name == ".snakeq" {
			return fs.SkipDir
		}
		if err == nil && !e.IsDir() {
			files[name] = string(Must(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	}))
	return files
}

// Temporaries returns the temporary files of an output folder.
func Temporaries(dir string) []string {
	return Must(filepath.Glob(filepath.Join(dir, ".snakeq", "tmp", "*")))
}
