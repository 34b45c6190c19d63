package outdir

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/storage"
)

const (
	ownerFolder   = storage.OwnFolder + "/owners"
	receiptFolder = storage.OwnFolder + "/receipts"

	// version is that of marks, receipts and owners. upgrade brings a folder of firstVersion to it.
	version, firstVersion = 4, 3
)

// A mark says that a folder is snakeq's, and what is written into it.
type mark struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Base is a URL, or a path from the folder itself. For a folder in S3, that path is absolute.
	Base    string  `json:"base"`
	Options Options `json:"options"`
}

func (m mark) encoded() []byte {
	data, _ := json.MarshalIndent(m, "", "  ") // it has only texts and numbers
	return append(data, '\n')
}

// A Folder is an output folder that is open, and has a mark.
type Folder struct {
	dir      storage.OutputDir
	location storage.Location // as the user has named it
	mark     mark
}

// ErrOtherFolder is for a folder that is not the one that a task was made for.
var ErrOtherFolder = errors.New("it is not the folder of this batch")

// Open opens the folder that has a path under a root, and an id in its mark.
func Open(ctx context.Context, root storage.Location, path, id string) (*Folder, error) {
	f, err := open(ctx, root, path)
	if err == nil && f.mark.ID != id {
		f.Close()
		return nil, fault.Mark(fmt.Errorf("%s has another id in its mark", f.location), ErrOtherFolder)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Mark(err, ErrOtherFolder)
	}
	return f, err
}

// open returns fs.ErrNotExist if there is no such folder, or it has no mark.
func open(ctx context.Context, root storage.Location, path string) (_ *Folder, err error) {
	f := &Folder{location: root.Join(path)}
	if f.dir, err = root.Store.OpenDir(root, path); err != nil {
		return nil, fmt.Errorf("cannot open the output folder %s: %w", f.location, err)
	}
	if err := f.readMark(ctx); err != nil {
		f.Close()
		return nil, f.cannotRead(storage.MarkFile, err)
	}
	return f, nil
}

// Close closes the folder.
func (f *Folder) Close() { _ = f.dir.Close() } // nothing is written through it

// show names a file of the folder for a person.
func (f *Folder) show(name string) string { return f.location.Join(name).String() }

func (f *Folder) cannotWrite(name string, cause error) error {
	return fmt.Errorf("cannot write %s: %w", f.show(name), storage.Cause(cause))
}

// errEmptyMark is for a mark whose writer has died.
var errEmptyMark = fault.Mark(errors.New("it is empty"), fs.ErrNotExist)

func (f *Folder) readMark(ctx context.Context) error {
	const patience, pause = 2 * time.Second, 20 * time.Millisecond
	data, err := f.dir.ReadFile(ctx, storage.MarkFile)
	for start := time.Now(); err == nil && len(data) == 0; data, err = f.dir.ReadFile(ctx, storage.MarkFile) {
		if time.Since(start) > patience {
			return errEmptyMark
		}
		time.Sleep(pause) // another process has just created it
	}
	if err != nil {
		return err
	}
	isDamaged := json.Unmarshal(data, &f.mark) != nil || f.mark.Version < firstVersion || f.mark.ID == ""
	if isDamaged && f.mark.Version <= version {
		return refusef("it is damaged; use another folder")
	}
	// An option that this release does not know would change the outputs.
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if strict.Decode(&f.mark) != nil || f.mark.Version > version {
		return refusef("%w", task.ErrNewer)
	}
	return nil
}

// findMark returns the mark of a folder. That is nil for one that may be given a mark.
func findMark(ctx context.Context, at storage.Location) (*mark, error) {
	var file string
	var listErr error
	f, err := open(ctx, at, ".")
	if errors.Is(err, fs.ErrNotExist) {
		// A file that is listed may be a rival's, which has only just made its mark.
		if file, listErr = anyVisibleFile(ctx, at); file != "" {
			f, err = open(ctx, at, ".")
		}
	}
	switch {
	case err == nil:
		f.Close()
		return &f.mark, nil
	case errors.Is(err, storage.ErrUnusable):
		return nil, refusef("%w", err)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case errors.Is(listErr, storage.ErrUnusable):
		return nil, refusef("%w", listErr)
	case listErr != nil && !errors.Is(listErr, fs.ErrNotExist):
		return nil, listErr
	case file != "":
		return nil, refusef("the output folder %s has files that snakeq did not write, such as %s; name a new or empty one", at, file)
	}
	return nil, nil
}

func anyVisibleFile(ctx context.Context, at storage.Location) (file string, _ error) {
	dir, err := at.Store.OpenDir(at, ".")
	if err == nil {
		defer dir.Close()
		file, err = dir.AnyVisibleFile(ctx)
	}
	if err != nil {
		return "", cannotList(at, err)
	}
	return file, nil
}

func cannotList(folder storage.Location, cause error) error {
	return fmt.Errorf("cannot list the output folder %s: %w", folder, cause)
}

// createMark makes a folder, and gives it a mark with a new id. It returns the one that it has then, which may be a rival's.
func createMark(ctx context.Context, at storage.Location, m mark) (_ *mark, err error) {
	f := &Folder{location: at}
	if err = at.Store.MakeDir(at); err == nil {
		f.dir, err = at.Store.OpenDir(at, ".")
	}
	if err != nil {
		return nil, f.cannotWrite(".", err)
	}
	defer f.Close()
	m.ID = strings.ToLower(rand.Text())
	data := m.encoded()
	switch err = f.readMark(ctx); {
	case errors.Is(err, errEmptyMark):
		err = f.dir.WriteFile(ctx, storage.MarkFile, data)
	case errors.Is(err, fs.ErrNotExist):
		err = f.dir.WriteNewFile(ctx, storage.MarkFile, data)
	}
	if err == nil || errors.Is(err, fs.ErrExist) {
		err = f.readMark(ctx)
	}
	if err != nil {
		return nil, f.cannotWrite(storage.MarkFile, err)
	}
	return &f.mark, nil
}

// digest makes a name for a file from some texts.
func digest(texts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return hex.EncodeToString(sum[:16])
}

func (f *Folder) cannotRead(name string, cause error) error {
	return fmt.Errorf("cannot read %s: %w", f.show(name), cause)
}

// cannotClean is for any error in removing what writers have begun.
func (f *Folder) cannotClean(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("cannot remove the temporary files in %s: %w", f.show(storage.OwnFolder), cause)
}

// readJSON reports false for a file that is absent or torn.
func readJSON[T any](ctx context.Context, f *Folder, name string) (value T, isWhole bool, _ error) {
	data, err := f.dir.ReadFile(ctx, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return value, false, f.cannotRead(name, err)
	}
	isWhole = json.Unmarshal(data, &value) == nil
	return value, isWhole, nil
}

// writeJSON writes a file that is about an output.
func writeJSON[T any](ctx context.Context, f *Folder, name, output string, value T) error {
	data, _ := json.Marshal(value) // it has only texts and numbers
	if err := f.dir.WriteFile(ctx, name, append(data, '\n')); err != nil {
		return fmt.Errorf("%w, which goes with %s", f.cannotWrite(name, err), output)
	}
	return nil
}

// inParallel calls do for each item, so many at once that the time of a request to S3 is hidden.
func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	const atOnce = 64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}
