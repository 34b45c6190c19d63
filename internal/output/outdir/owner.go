package outdir

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snakeq/snakeq/internal/base/meter"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/storage"
)

// This file sees to it that snakeq replaces only what it wrote.

// An owner says that snakeq has written some bytes under an output's name, and for which input. It is stored
// before the output gets that name. So it is there after any crash, and for whichever of several writers came last.
type owner struct {
	Version int      `json:"version"`
	Input   fileName `json:"input"`
	Output  fileName `json:"output"`
	// Proof is the digest of those bytes. For an output that upgrade has found, it is the stamp.
	Proof string `json:"proof"`

	// These are for the jobs that are not given this input.
	Written time.Time        `json:"written,omitzero"`
	Rows    int              `json:"rows,omitzero"`
	Columns []record.Heading `json:"columns,omitempty"`
}

// A fileName is stored with the escapes of a URL, since it need not be UTF-8, as JSON must.
type fileName string

func (n fileName) MarshalText() ([]byte, error) {
	return []byte((&url.URL{Path: string(n)}).EscapedPath()), nil
}

func (n *fileName) UnmarshalText(text []byte) error {
	name, err := url.PathUnescape(string(text))
	*n = fileName(name)
	return err
}

// ownerName begins alike for all owners of one output.
func ownerName(output, proof string) string {
	return ownerFolder + "/" + digest(output) + "-" + digest(proof)
}

func (f *Folder) writeOwner(ctx context.Context, o owner) error {
	o.Version = version
	return writeJSON(ctx, f, ownerName(string(o.Output), o.Proof), string(o.Output), o)
}

// ownersOf returns those of each of some outputs, the latest first.
func (f *Folder) ownersOf(ctx context.Context, outputs []string) (map[string][]owner, error) {
	if len(outputs) == 0 {
		return nil, nil
	}
	names, err := f.dir.List(ctx, ownerFolder)
	if err != nil {
		return nil, f.cannotRead(ownerFolder, err)
	}
	isWanted := map[string]bool{}
	for _, output := range outputs {
		isWanted[digest(output)] = true
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		output, _, _ := strings.Cut(name, "-")
		return !isWanted[output]
	})
	var mu sync.Mutex
	owners := map[string][]owner{}
	err = inParallel(ctx, names, func(ctx context.Context, name string) error {
		o, isWhole, err := readJSON[owner](ctx, f, ownerFolder+"/"+name)
		if isWhole {
			mu.Lock()
			defer mu.Unlock()
			owners[string(o.Output)] = append(owners[string(o.Output)], o)
		}
		return err
	})
	for _, all := range owners {
		slices.SortFunc(all, func(a, b owner) int { return b.Written.Compare(a.Written) })
	}
	return owners, err
}

// errTaken is in the error for an output whose name something else has.
var errTaken = errors.New("snakeq replaces only what it wrote, so move or delete it")

func (f *Folder) taken(name, why string) error {
	return fmt.Errorf("%s stays as it is, since %s; %w", f.show(name), why, errTaken)
}

// openOutput returns no file for one that is absent.
func (f *Folder) openOutput(ctx context.Context, name string) (_ storage.File, stamp storage.Stamp, _ error) {
	file, err := f.dir.Open(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, stamp, nil
	case errors.Is(err, storage.ErrNotRegular):
		return nil, stamp, f.taken(name, "it is a folder or a link")
	case errors.Is(err, fs.ErrPermission) && !errors.Is(err, storage.ErrTransient):
		return nil, stamp, f.taken(name, "it may not be read")
	case err != nil:
		return nil, stamp, f.cannotWrite(name, err)
	}
	if stamp, err = file.Stamp(); err != nil {
		file.Close()
		return nil, stamp, f.cannotRead(name, err)
	}
	return file, stamp, nil
}

// A draft is an output that does not have its name yet.
type draft struct {
	*storage.Output
	folder *Folder
	name   string
	digest *xxhash.Digest
	meter  *meter.Meter // may be nil
}

func (f *Folder) newDraft(ctx context.Context, name string) (*draft, error) {
	to, err := f.dir.Create(ctx, name)
	if err != nil {
		return nil, f.cannotWrite(name, err)
	}
	digest := xxhash.New()
	return &draft{Output: storage.NewOutput(to, name, digest), folder: f, name: name, digest: digest}, nil
}

func proofOf(digest *xxhash.Digest) string { return "xxh64 " + hex.EncodeToString(digest.Sum(nil)) }

// publish gives the draft its name, unless a file that must stay has that. It completes the receipt.
func (d *draft) publish(ctx context.Context, r *Receipt) error {
	if err := cmp.Or(d.Sync(), ctx.Err()); err != nil {
		return d.folder.cannotWrite(d.name, err)
	}
	o := owner{
		Input: fileName(r.Input), Output: fileName(d.name), Proof: proofOf(d.digest),
		Written: time.Now(), Rows: r.written().Grids, Columns: r.Columns,
	}
	if err := d.folder.checkReplaceable(ctx, d.name, o, d.meter); err != nil {
		return err
	}
	if err := d.folder.writeOwner(ctx, o); err != nil {
		return err
	}
	if err := d.Commit(); err != nil {
		return d.folder.cannotWrite(d.name, err)
	}
	r.OutputStamp = d.Stamp().Text()
	return nil
}

// checkReplaceable returns an error if a file has the name of the next output, and was not written for the same input.
func (f *Folder) checkReplaceable(ctx context.Context, name string, next owner, m *meter.Meter) error {
	file, stamp, err := f.openOutput(ctx, name)
	if file == nil {
		return err
	}
	defer file.Close()
	was, isKnown, err := readJSON[owner](ctx, f, ownerName(name, stamp.Text()))
	if err == nil && !isKnown {
		var proof string
		if proof, err = readProof(ctx, file, stamp.Size, m); errors.Is(err, storage.ErrChanged) {
			return f.cannotWrite(name, storage.ErrOutputLost) // another writer has been quicker
		} else if err != nil {
			return f.cannotRead(name, err)
		}
		was, isKnown, err = readJSON[owner](ctx, f, ownerName(name, proof))
		if !isKnown && proof == next.Proof {
			return err // whoever wrote it, nothing is lost
		}
	}
	switch {
	case err != nil:
		return err
	case !isKnown:
		return f.taken(name, "it has been edited, or is no output of snakeq")
	case was.Input != next.Input:
		return f.taken(name, fmt.Sprintf("it is the output of %s, and not of %s", was.Input, next.Input))
	}
	return nil
}

func readProof(ctx context.Context, file storage.File, size int64, reading *meter.Meter) (string, error) {
	digest := xxhash.New()
	file.Expect(0, size)
	for buf, at := make([]byte, min(size, 1<<20)), int64(0); at < size; at += int64(len(buf)) {
		done := reading.Enter(meter.Reading)
		n, err := file.ReadAt(buf[:min(int64(len(buf)), size-at)], at)
		done()
		if err = cmp.Or(ctx.Err(), err); err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		_, _ = digest.Write(buf[:n]) // it cannot fail
	}
	return proofOf(digest), nil
}
