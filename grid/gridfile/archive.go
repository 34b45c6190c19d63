package gridfile

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/snakeq/snakeq/grid/gridfile/internal/rowpack"
)

const (
	maxLayers     = 3         // of compression around one file
	maxZstdWindow = 128 << 20 // what the zstd tool reads without a flag
	maxSpool      = 4 << 30   // of a zip that must be copied to disk to be read
	maxSkip       = 256 << 20 // of a tar member past a limit, to get to the next one
	maxMemberName = 1024
)

// container returns the reader of the container that head begins, or nil.
func (s *reading) container(head []byte) func(*bufio.Reader, entry) error {
	has := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case has("\x1f\x8b"):
		return s.readGzip
	case has("\x28\xb5\x2f\xfd"), has("\x50\x2a\x4d\x18"): // pzstd begins with a skippable frame
		return s.readZstd
	case has("PK\x03\x04"), has("PK\x05\x06"):
		return s.readZip
	case len(head) >= 512 && (string(head[257:263]) == "ustar\x00" || string(head[257:265]) == "ustar  \x00"):
		return s.readTar
	}
	return nil
}

func (s *reading) readGzip(in *bufio.Reader, e entry) error {
	z, err := gzip.NewReader(in)
	if err != nil {
		return err
	}
	return s.readCompressed(z, e)
}

func (s *reading) readZstd(in *bufio.Reader, e entry) error {
	z, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return err
	}
	defer z.Close()
	return s.readCompressed(z, e)
}

func (s *reading) readCompressed(r io.Reader, e entry) error {
	e.layers++
	if e.layers > maxLayers {
		return rowpack.Limit(fmt.Sprintf("the file is compressed more than %d times over", maxLayers))
	}
	e.whole, e.stream = nil, nil
	return s.decode(r, e)
}

var errNestedArchive = rowpack.Limit("an archive inside an archive is past the limit: unpack the outer one")

func (s *reading) readTar(in *bufio.Reader, e entry) error {
	if e.depth > 0 {
		return errNestedArchive
	}
	for archive := tar.NewReader(in); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return drain(in)
		} else if err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeReg, tar.TypeGNUSparse:
		case tar.TypeDir, tar.TypeXGlobalHeader:
			continue
		default:
			s.skipped.Add(1)
			continue
		}
		member := &io.LimitedReader{R: archive, N: header.Size}
		err = s.readMember(member, header.Name, e)
		if s.ended(err) {
			return err
		}
		if errors.As(err, new(rowpack.LimitError)) && member.N > maxSkip {
			return rowpack.Limit("a member that is past a limit is too long to skip")
		}
	}
}

func (s *reading) readZip(in *bufio.Reader, e entry) error {
	// An .npz is a zip by form, but one dataset by meaning.
	if e.depth > 1 || e.depth == 1 && extension(e.name) != ".npz" {
		return errNestedArchive
	}
	if e.whole == nil {
		spool, err := os.CreateTemp("", "snakeq-*.zip")
		if err != nil {
			return s.spoolFailed(err)
		}
		defer os.Remove(spool.Name())
		defer spool.Close()
		size, err := io.Copy(spool, io.LimitReader(in, maxSpool+1))
		if err != nil {
			return s.spoolFailed(err)
		}
		if size > maxSpool {
			return rowpack.Limit("a zip in a stream is over the limit of 4 GB: give it as a file")
		}
		e.whole = io.NewSectionReader(spool, 0, size)
	}
	archive, err := zip.NewReader(e.whole, e.whole.Size())
	if err != nil {
		return err
	}
	for _, f := range archive.File {
		if f.FileInfo().IsDir() {
			continue
		}
		if err := s.readZipMember(f, e); s.ended(err) {
			return err
		}
	}
	return nil
}

// spoolFailed tells a failure of the temporary file from damage in what was copied to it.
func (s *reading) spoolFailed(err error) error {
	if s.failure == nil && errors.As(err, new(*os.PathError)) {
		s.failure = fmt.Errorf("copying the zip to a temporary file: %s", err.Error())
	}
	return err
}

func (s *reading) readZipMember(f *zip.File, archive entry) error {
	r, err := f.Open()
	if err == nil && f.Flags&1 != 0 {
		err = errors.New("the member is encrypted")
	}
	if err != nil {
		return s.readMember(&sticky{err: err}, f.Name, archive)
	}
	defer r.Close()
	return s.readMember(r, f.Name, archive)
}

func (s *reading) readMember(r io.Reader, name string, archive entry) error {
	if hidden(name) || notGrids(name) {
		s.skipped.Add(1)
		return nil
	}
	member := name
	if archive.member != "" {
		member = path.Join(archive.member, name)
	}
	member = strings.Clone(member[:min(len(member), maxMemberName)])
	return s.readEntry(r, entry{name: name, member: member, walked: true, layers: archive.layers, depth: archive.depth + 1})
}

// drain reads what follows the data, so that a checksum at the end is checked.
func drain(r io.Reader) error {
	_, err := io.Copy(io.Discard, io.LimitReader(r, 1<<20))
	return err
}
