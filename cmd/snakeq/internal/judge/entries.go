package judge

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/grid/gridfile"
	"github.com/snakeq/snakeq/internal/field"
)

// ClaimFields names the fields of a record that make its claim, for gridfile.Options.KeepFields.
const ClaimFields = "moves,path"

var (
	// keyName is that of a field that may tell which grid a record is for.
	keyName = regexp.MustCompile(`^(?i:(.*[_ -])?(id|uid|uuid|idx)|qid|index|key|name|hash)$|[a-z]I[dD]$`)
	// answerName is that of a field that stands for moves or path, if the record has nothing else.
	answerName = regexp.MustCompile(`^(?i:(model[_ -]?)?(answer|prediction|pred|output|result|response|completion|solution|guess|route|steps|(min|num)[_ -]?moves)s?)$`)
	columnName = regexp.MustCompile(`^\pL[\pL\pN_.-]*$`)
)

// An entry is one record or line of a file of answers.
type entry struct {
	Claim
	place    string // such as "line 3"
	isRecord bool
	keys     []key
	// otherNames are those of the fields of a record that has no claim among them.
	otherNames []string
}

// A key is a field that may tell which grid a claim is for. Its name is in lower case.
type key struct{ name, value string }

func (e *entry) key(name string) string {
	if i := slices.IndexFunc(e.keys, func(k key) bool { return k.name == name }); i >= 0 {
		return e.keys[i].value
	}
	return ""
}

// readEntries passes each to out until that returns false. An error means that the rest of the file is given up.
func readEntries(file io.Reader, out func(entry) bool) error {
	return gridfile.ReadItems(file, isHeader, func(item gridfile.Item) bool { return out(entryOf(item)) })
}

func isClaimName(name string) bool {
	name = strings.TrimSpace(name)
	return strings.EqualFold(name, "moves") || strings.EqualFold(name, "path")
}

// isHeader takes a line with a name that it knows, or with several names that are no route.
func isHeader(names []string) bool {
	isKnown := func(name string) bool {
		name = strings.TrimSpace(name)
		return isClaimName(name) || keyName.MatchString(name) || answerName.MatchString(name)
	}
	isOther := func(name string) bool { return !columnName.MatchString(name) || claimOfLine(name).Fault == "" }
	return slices.ContainsFunc(names, isKnown) || len(names) > 1 && !slices.ContainsFunc(names, isOther)
}

func entryOf(item gridfile.Item) entry {
	e := entry{place: item.Place, isRecord: item.IsRecord}
	// The index of a result row counts within its source, and is not a field of the grid's record.
	isResult := slices.ContainsFunc(item.Fields, func(f field.Field) bool { return isNamed(&f, "source") })
	var others []field.Field
	for _, f := range item.Fields {
		switch name := strings.TrimSpace(f.Name); {
		case f.Name == "": // the index of pandas
		case isResult && isNamed(&f, "index"):
		case !keyName.MatchString(name):
			others = append(others, f)
		default:
			if value := field.Unquote(f.JSON); len(value) > 0 {
				e.keys = append(e.keys, key{strings.ToLower(name), string(value)})
			}
		}
	}
	switch {
	case item.Err != nil:
		e.Claim = unreadable("%v", item.Err)
	case !item.IsRecord:
		e.Claim = claimOfLine(item.Text)
	case slices.ContainsFunc(others, func(f field.Field) bool { return isClaimName(f.Name) }):
		e.Claim = ClaimOf(others)
	case len(others) == 1 && answerName.MatchString(strings.TrimSpace(others[0].Name)):
		e.Claim = claimOfLine(string(field.Unquote(others[0].JSON)))
	default:
		e.Fault = "the record of " + item.Place + " has neither moves nor path"
		for _, f := range item.Fields {
			e.otherNames = append(e.otherNames, f.Name)
		}
	}
	return e
}
