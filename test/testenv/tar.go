package testenv

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

// Pack writes a folder as a .tar.zst. The PAX format keeps each file's time to the nanosecond, where Git would drop it.
func Pack(t testing.TB, dir, archive string) {
	t.Helper()
	file := Must(os.Create(archive))
	packed := Must(zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedBestCompression)))
	w := tar.NewWriter(packed)
	Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		header := &tar.Header{Format: tar.FormatPAX, Name: name, ModTime: Must(e.Info()).ModTime()}
		if e.IsDir() {
			header.Typeflag, header.Mode = tar.TypeDir, 0o755
			return w.WriteHeader(header)
		}
		data := Must(os.ReadFile(filepath.Join(dir, name)))
		header.Typeflag, header.Mode, header.Size = tar.TypeReg, 0o644, int64(len(data))
		Check(t, w.WriteHeader(header))
		_, err = w.Write(data)
		return err
	}))
	Check(t, errors.Join(w.Close(), packed.Close(), file.Close()))
}

// Unpack returns a new folder with the files that Pack has written, and their times.
func Unpack(t testing.TB, archive string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	file := Must(os.Open(archive))
	defer file.Close()
	unpacked := Must(zstd.NewReader(file))
	defer unpacked.Close()
	for r := tar.NewReader(unpacked); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		Check(t, err)
		path := filepath.Join(dir, header.Name)
		if header.Typeflag == tar.TypeDir {
			Check(t, os.Mkdir(path, 0o700))
			continue
		}
		Check(t, os.WriteFile(path, Must(io.ReadAll(r)), 0o600))
		Check(t, os.Chtimes(path, time.Time{}, header.ModTime))
	}
}
