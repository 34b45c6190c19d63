package outdir

import (
	"cmp"
	"path"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/snakeq/snakeq/internal/base/fault"
	"github.com/snakeq/snakeq/internal/output/record"
	"github.com/snakeq/snakeq/internal/storage"
)

// outputName returns that for an input's path from the base. format is empty to keep the input's own.
func outputName(input, format string) string {
	own, compression := record.FormatOf(input)
	if own.IsDataset && (format == "" || format == own.Name) {
		return input
	}
	stem := input[:len(input)-len(compression)]
	// An ending of digits tells maze.001 from maze.002.
	if ending := path.Ext(stem); strings.Trim(ending, ".0123456789") != "" && ending != path.Base(stem) {
		stem = strings.TrimSuffix(stem, ending)
	}
	if !own.IsDataset || record.FormatNamed(format).IsBinary {
		compression = ""
	}
	return stem + "." + cmp.Or(format, record.JSONL) + compression
}

// withoutRepeats drops each input that has been named before. It refuses names that cannot all be written.
func withoutRepeats(inputs []*Input) ([]*Input, error) {
	byName := make(map[string]*Input, len(inputs))
	var kept []*Input
	for _, in := range inputs {
		name := in.Output.Name
		first, _, _ := strings.Cut(name, "/")
		switch other := byName[name]; {
		case name != path.Clean(name) || !filepath.IsLocal(name) || strings.EqualFold(first, storage.OwnFolder):
			return nil, refusef("%s cannot have an output, since that would be named %q", in.Listed, name)
		case other == nil:
			byName[name], kept = in, append(kept, in)
		case other.Source != in.Source || !reflect.DeepEqual(other.Side, in.Side):
			return nil, clash(other, in, name)
		}
	}
	for _, in := range kept {
		for above := path.Dir(in.Output.Name); above != "."; above = path.Dir(above) {
			if other := byName[above]; other != nil {
				return nil, clash(other, in, above)
			}
		}
	}
	return kept, nil
}

func clash(a, b *Input, name string) error {
	return fault.Advise(refusef("%s and %s would both be written to %s", a.Listed, b.Listed, name), "rename one, or leave it out with --exclude")
}
