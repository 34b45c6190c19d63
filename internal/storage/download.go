package storage

import (
	"io"
)

// A downloaded file is the copy of an object in a temporary file.
type downloaded struct {
	*Temporary
	stamp Stamp
}

func (downloaded) Expect(_, _ int64)       {}
func (d downloaded) Stamp() (Stamp, error) { return d.stamp, nil }
func (downloaded) CheckUnchanged() error   { return nil }

// Download copies a file of known size into a temporary file in dir, for a reader that would otherwise
// wait for a request at each jump. If there is no room for the copy, the error is ErrTemporaryFile.
func Download(file File, stamp Stamp, dir string) (File, error) {
	const bufferSize = 512 << 10
	local, err := CreateTemporary(dir)
	if err != nil {
		return nil, err
	}
	file.Expect(0, stamp.Size)
	if _, err := io.CopyBuffer(local, io.NewSectionReader(file, 0, stamp.Size), make([]byte, min(stamp.Size, bufferSize))); err != nil {
		local.Close()
		return nil, err
	}
	return downloaded{local, stamp}, nil
}
