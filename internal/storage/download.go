package storage

import (
	"errors"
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

// Download copies an object of known size into a temporary file in dir, for a reader that would otherwise wait for a
// request at each jump. If there is no room for it, it warns and returns nil.
func (c *Client) Download(object File, listed Stamp, dir string) (File, error) {
	file, err := CreateTemporary(dir)
	if err == nil {
		object.Expect(0, listed.Size)
		if _, err = io.CopyBuffer(file, io.NewSectionReader(object, 0, listed.Size), make([]byte, min(listed.Size, windowSize))); err == nil {
			return downloaded{file, listed}, nil
		}
		file.Close()
	}
	if !errors.Is(err, ErrTemporaryFile) {
		return nil, err
	}
	c.warn("an input cannot be downloaded, so it is read in ranges, which may be slow", "cause", err)
	return nil, nil
}
