package outdir

import (
	"context"
	"errors"
	"fmt"

	"github.com/snakeq/snakeq/internal/storage"
)

// upgrade brings a folder of version 3 to this one. It can be repeated, and several processes may do it at once.
//
// That version had no owners. A receipt that still matches its output proves whose the file is, and becomes its owner.
// No such receipt counts as done any more, so each output is written once more, by the reading rules of today.
func (f *Folder) upgrade(ctx context.Context) error {
	if f.mark.Version == version {
		return nil
	}
	names, err := f.dir.List(ctx, receiptFolder)
	if err != nil {
		return f.cannotRead(receiptFolder, err)
	}
	if err := inParallel(ctx, names, f.adoptReceipt); err != nil {
		return err
	}
	upgraded := f.mark
	upgraded.Version = version
	mark, err := f.newDraft(ctx, storage.MarkFile)
	if err != nil {
		return err
	}
	defer mark.Abort()
	_, _ = mark.Write(upgraded.encoded()) // Commit repeats its error
	if err := mark.Commit(); err != nil {
		return f.cannotWrite(storage.MarkFile, err)
	}
	f.mark = upgraded
	return nil
}

func (f *Folder) adoptReceipt(ctx context.Context, name string) error {
	r, isWhole, err := readJSON[Receipt](ctx, f, receiptFolder+"/"+name)
	if !isWhole || r.Version != firstVersion || r.OutputStamp == "" {
		return err
	}
	file, stamp, err := f.openOutput(ctx, r.Output)
	if errors.Is(err, errTaken) || errors.Is(err, storage.ErrBadName) {
		return nil // its writer is going to say so
	} else if file == nil {
		return err
	}
	file.Close()
	// For an object the stamp was as it is today. For a file it was the size and the time.
	if r.OutputStamp != stamp.Text() && r.OutputStamp != fmt.Sprint(stamp.Size, stamp.Modified.UnixNano()) {
		return nil
	}
	return f.writeOwner(ctx, owner{Input: fileName(r.Input), Output: fileName(r.Output), Proof: stamp.Text()})
}
