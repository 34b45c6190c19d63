package outdir

import (
	"context"
	"path"
	"slices"

	"github.com/snakeq/snakeq/internal/storage"
)

// readOutputs gives each input of a listing its receipt, and lists the output folder.
func (j *Job) readOutputs(ctx context.Context, l *listing) error {
	if l.mark.ID == "" {
		return nil
	}
	folder, err := j.open(ctx, l.mark.ID)
	if err != nil {
		return err
	}
	defer folder.Close()
	contents, err := folder.dir.Contents(ctx)
	if err != nil {
		return cannotList(folder.location, err)
	}
	l.visible = slices.DeleteFunc(contents.Visible, func(name string) bool {
		for above := path.Dir(name); above != "." && above != "/"; above = path.Dir(above) {
			if contents.Has(above + "/" + storage.MarkFile) {
				return true
			}
		}
		return false
	})

	// A receipt that the last look has read need only still be there.
	known := map[string]*Receipt{}
	if j.listing != nil {
		for _, in := range j.inputs {
			if in.receipt != nil {
				known[receiptName(in.Output, in.receipt.OutputStamp)] = in.receipt
			}
		}
	}
	return inParallel(ctx, l.inputs, func(ctx context.Context, in *Input) (err error) {
		stamp, _ := contents.Stamp(in.Output.Name) // its writer meets any error, which costs no other file its output
		names := slices.DeleteFunc(receiptNames(&in.File, in.Output, stamp.Text()), func(name string) bool { return !contents.Has(name) })
		if len(names) == 0 {
			return nil
		}
		if in.receipt = known[names[0]]; in.receipt == nil {
			in.receipt, err = folder.firstReceipt(ctx, names...)
		}
		return err
	})
}
