package outdir

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/record"
	"github.com/snakeq/snakeq/internal/task"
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
	// Skipped and Notes are those of the input, and of its members.
	Skipped int            `json:"skipped,omitzero"`
	Notes   gridfile.Notes `json:"notes,omitzero"`
	// Unseen are the chosen fields that no record had.
	Unseen  []string `json:"unseen,omitempty"`
	Seconds float64  `json:"seconds"`

	// These are only known to the writer.
	CacheFailed int `json:"-"`
	CacheFull   int `json:"-"`
}

// A receipt's name holds all that it must match. So two writers never share one unless it would be the same.
func receiptName(out task.Output, outputStamp string) string {
	return receiptFolder + "/" + digest(out.Name, out.InputStamp, outputStamp) + ".done"
}

// receiptOf returns the receipt that matches an input and its output now, or nil.
func (f *Folder) receiptOf(file *task.File, out task.Output) *Receipt {
	if stamp := f.dir.Stamp(out.Name); stamp != "" {
		if r := f.readReceipt(receiptName(out, stamp)); r != nil {
			return r
		}
	}
	if file.Walked { // a file that is named outright is never skipped
		return f.readReceipt(receiptName(out, ""))
	}
	return nil
}

// readReceipt returns nil for one that is absent, torn or of a later release. Its file is then done again.
func (f *Folder) readReceipt(name string) *Receipt {
	r := new(Receipt)
	if data, err := f.dir.ReadFile(name); err != nil || json.Unmarshal(data, r) != nil || r.Version != version {
		return nil
	}
	return r
}

func (f *Folder) writeReceipt(out task.Output, r *Receipt) error {
	r.Version, r.Output, r.InputStamp = version, out.Name, out.InputStamp
	data, _ := json.Marshal(r) // it has only texts and numbers
	name := receiptName(out, r.OutputStamp)
	if err := cmp.Or(f.dir.MakeFolder(receiptFolder), f.dir.WriteFile(name, append(data, '\n'))); err != nil {
		_ = f.dir.Remove(name) // one that is torn counts for nothing anyway
		return fmt.Errorf("%w, the receipt of %s", f.cannotWrite(name, err), out.Name)
	}
	return nil
}
