package record

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
)

// addedNames are those of the answers and the error. A field of the input makes way for them in every record, even one
// that has no route or no error, since a name must mean one thing throughout.
var addedNames = []string{"hash", "outcome", "moves", "rotations", "path", "error"}

const renamedPrefix = "input_"

// A namer gives the input's fields their names in one output. A field that it has renamed gets that name in every record.
type namer struct {
	given map[inputName]string
	// isRenamed has the names that have been given, folded, and whether that was to a field of another name.
	isRenamed map[string]bool
}

// An inputName tells apart the fields of one record, which may repeat a name.
type inputName struct {
	name   string
	repeat int
}

// maxRemembered bounds the names that a namer keeps although they are unchanged, since each record of JSON may have new ones.
const maxRemembered = 10_000

// names returns one for each field of a record. No two are equal, nor is any one of addedNames or of taken.
func (n *namer) names(fields []string, taken ...string) []string {
	if n.given == nil {
		n.given, n.isRenamed = map[inputName]string{}, map[string]bool{}
	}
	isAdded := map[string]bool{}
	for _, name := range slices.Concat(addedNames, taken) {
		isAdded[name] = true
	}
	isUsed, repeats := maps.Clone(isAdded), map[string]int{}
	names, inputs := make([]string, len(fields)), make([]inputName, len(fields))
	var clashing []int
	for i, name := range fields {
		inputs[i] = inputName{name, repeats[name]}
		repeats[name]++
		given, isKnown := n.given[inputs[i]]
		if !isKnown {
			given = name
		}
		if isUsed[field.Fold(given)] || !isKnown && n.isRenamed[field.Fold(name)] {
			clashing = append(clashing, i)
			continue
		}
		names[i], isUsed[field.Fold(given)] = given, true
		if !isKnown && len(n.given) < maxRemembered {
			n.given[inputs[i]], n.isRenamed[field.Fold(name)] = name, false
		}
	}
	// These come last, so that they take no name that another field could keep.
	last := map[string]int{}
	for _, i := range clashing {
		base := fields[i]
		if isAdded[field.Fold(base)] {
			base = renamedPrefix + base
		}
		names[i] = n.freeName(base, isUsed, last)
		n.given[inputs[i]], n.isRenamed[field.Fold(names[i])], isUsed[field.Fold(names[i])] = names[i], true, true
	}
	return names
}

// freeName adds a number to base, if it must. last has the latest for each base, which spares a record of many equal names a long search.
func (n *namer) freeName(base string, isUsed map[string]bool, last map[string]int) string {
	for name := base; ; {
		if _, wasGiven := n.isRenamed[field.Fold(name)]; !wasGiven && !isUsed[field.Fold(name)] {
			return name
		}
		last[base] = max(last[base], 1) + 1
		name = base + "_" + strconv.Itoa(last[base])
	}
}

var numberSuffix = regexp.MustCompile(`_\d+$`)

// FieldsBehind returns the input.Options.KeepFields that LabelOptions.Fields needs:
// those names, and the ones that they may have been renamed from.
func FieldsBehind(chosen []string) string {
	if chosen == nil || strings.Contains(strings.Join(chosen, ""), ",") {
		return "*"
	}
	var names []string
	for _, name := range chosen {
		base := numberSuffix.ReplaceAllString(name, "")
		names = append(names, name, base, strings.TrimPrefix(base, renamedPrefix))
	}
	return strings.Join(slices.Compact(names), ",")
}
