package outdir

import (
	"cmp"
	"context"

	"github.com/snakeq/snakeq/internal/batch/task"
	"github.com/snakeq/snakeq/internal/output/record"
)

// A Receipt says that one version of an input has been labelled into one version of its output.
type Receipt struct {
	Version    int    `json:"version"`
	Input      string `json:"input"`
	InputStamp string `json:"input_stamp"`
	Output     string `json:"output"`
	// OutputStamp is empty for an input that was skipped.
	OutputStamp string `json:"output_stamp"`

	Counts record.Counts `json:"counts"`
	// Kept counts the rows that the filters have taken. It is nil without filters.
	Kept *record.Counts `json:"kept,omitempty"`
	// Columns are those of an output in CSV or Parquet.
	Columns []record.Heading `json:"columns,omitempty"`
	// Unseen are the chosen fields that no record had.
	Unseen  []string `json:"unseen,omitempty"`
	Seconds float64  `json:"seconds"`
}

// A receipt's name holds all that it must match. So two writers never share one unless it would be the same.
func receiptName(out task.Output, outputStamp string) string {
	return receiptFolder + "/" + digest(out.Name, out.InputStamp, outputStamp) + ".done"
}

// receiptNames returns those of the receipts that would match an input and its output.
func receiptNames(file *task.File, out task.Output, outputStamp string) (names []string) {
	if outputStamp != "" {
		names = append(names, receiptName(out, outputStamp))
	}
	if file.Walked { // a file that is named outright is never skipped
		names = append(names, receiptName(out, ""))
	}
	return names
}

// receiptOf returns the receipt that matches an input and its output now, or nil if that has none or is absent.
func (f *Folder) receiptOf(ctx context.Context, out task.Output) (*Receipt, error) {
	file, stamp, err := f.openOutput(ctx, out.Name)
	if file == nil {
		return nil, err
	}
	file.Close()
	return f.firstReceipt(ctx, receiptName(out, stamp.Text()))
}

// firstReceipt skips one that is absent, torn or of another release. Without any, a file is done again.
func (f *Folder) firstReceipt(ctx context.Context, names ...string) (*Receipt, error) {
	for _, name := range names {
		r, isWhole, err := readJSON[Receipt](ctx, f, name)
		if err != nil {
			return nil, err
		}
		if isWhole && r.Version == version {
			return &r, nil
		}
	}
	return nil, nil
}

func (f *Folder) writeReceipt(ctx context.Context, out task.Output, r *Receipt) error {
	r.Version, r.Output, r.InputStamp = version, out.Name, out.InputStamp
	return writeJSON(ctx, f, receiptName(out, r.OutputStamp), out.Name, r)
}

// written counts the rows that the output has.
func (r *Receipt) written() *record.Counts { return cmp.Or(r.Kept, &r.Counts) }
