package judge

import (
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/input"
)

// An answerFile hands out the items of a file of answers, and reads their claims.
type answerFile struct {
	*finder
	report func(problem string)
	pull   func() (input.Item, bool)
	stop   func()
	ahead  []input.Item // that have been read, and not handed out

	// names are those of the fields of the first record. They are nil if a plain claim comes before that.
	names []string
	// isObject means that the file is one object, from keys to claims. Each member is then handed out as a record.
	isObject bool
}

// mostAhead is how many items are read in search of the first claim.
const mostAhead = 1000

// openAnswers reads as far as it takes to see what the file has. keyName is the field that --join names, or "id".
func openAnswers(file io.Reader, f *finder, keyName string, report func(string)) (*answerFile, error) {
	a := &answerFile{finder: f, report: report}
	a.pull, a.stop = iter.Pull(func(yield func(input.Item) bool) {
		if err := input.ReadItems(file, a.headerTest(keyName), yield); err != nil {
			report(err.Error() + "; the rest of the file is given up")
		}
	})
	hasClaim, err := a.lookAhead()
	if !hasClaim && err == nil && a.isOneObject(keyName) {
		a.readAsMembers(keyName)
		hasClaim, err = a.lookAhead()
	}
	if !hasClaim && err == nil && (a.names != nil || f.chosen != nil) {
		err = a.lacksClaims()
	}
	if err != nil {
		a.stop()
		return nil, err
	}
	return a, nil
}

var columnName = regexp.MustCompile(`^\pL[\pL\pN_.-]*$`)

// headerTest takes a line with a name that it knows, or with several names that are no route. No header follows a claim.
func (a *answerFile) headerTest(keyName string) func(cells []string) bool {
	isClaim := func(text string) bool {
		c := claimOfText(text, a.extract)
		return c.Fault == "" && !c.isEmpty()
	}
	isKnown := func(name string) bool {
		name = strings.TrimSpace(name)
		return a.mayHoldClaim(name) || isOneOf([]string{keyName, "hash", "index", "key", "name"}, name) || idName.MatchString(name)
	}
	isNoName := func(name string) bool { return !columnName.MatchString(name) || isClaim(name) }
	followsClaim := false
	return func(cells []string) bool {
		if followsClaim {
			return false
		}
		followsClaim = isClaim(strings.Join(cells, ","))
		return slices.ContainsFunc(cells, isKnown) || len(cells) > 1 && !slices.ContainsFunc(cells, isNoName)
	}
}

// lookAhead reads up to the first claim. Damaged lines, and records of requests that failed, may come before it.
func (a *answerFile) lookAhead() (hasClaim bool, _ error) {
	for len(a.ahead) < mostAhead {
		item, ok := a.pull()
		if !ok {
			break
		}
		a.ahead = append(a.ahead, item)
		if item.Err != nil {
			continue
		}
		if !item.IsRecord {
			if c := claimOfText(item.Text, a.extract); a.chosen == nil && a.names == nil && c.Fault == "" && !c.isEmpty() {
				return true, nil
			}
			continue
		}
		if a.names == nil {
			a.names = namesOf(item.Fields)
		}
		if names, err := a.claimNames(item.Fields, placeOf(item)); len(names) > 0 || err != nil {
			return true, err
		}
	}
	return false, nil
}

func placeOf(item input.Item) func() string {
	return func() string { return item.Place + " of the answers" }
}

func (a *answerFile) isOneObject(keyName string) bool {
	isKey := func(name string) bool { return idName.MatchString(name) || strings.EqualFold(name, keyName) }
	return len(a.ahead) == 1 && len(a.names) > 0 && !slices.ContainsFunc(a.names, isKey)
}

// readAsMembers makes a record of each member of the file's one object.
func (a *answerFile) readAsMembers(keyName string) {
	members := a.ahead[0].Fields
	a.ahead, a.names, a.isObject = nil, nil, true
	a.pull = func() (input.Item, bool) {
		if len(members) == 0 {
			return input.Item{}, false
		}
		member := members[0]
		members = members[1:]
		item := input.Item{
			Place: "member " + quoted([]string{member.Name}), IsRecord: true,
			Fields: []field.Field{field.Text(keyName, member.Name)},
		}
		if member.Fault == "" && member.JSON[0] == '{' {
			item.Fields = append(item.Fields, partsOf(member.JSON)...)
		} else {
			member.Name = "answer"
			item.Fields = append(item.Fields, member)
		}
		return item, true
	}
}

func (a *answerFile) lacksClaims() error {
	wanted := "moves, path, or a field such as answer or prediction"
	if a.chosen != nil {
		wanted = quoted(a.chosen)
	}
	return refuse("name the claim's field with --claim FIELD; dots lead into objects and lists, as in choices.0.message.content",
		"no claim is found, since no record has %s: %s", wanted, a.describe())
}

// describe says what the file has, for an error.
func (a *answerFile) describe() string {
	switch {
	case a.isObject:
		return "the answers are one object, whose keys are taken for ids"
	case a.names == nil:
		return "the answers are no records"
	}
	return "the answers have the fields " + quoted(a.names)
}

func (a *answerFile) next() (input.Item, bool) {
	if len(a.ahead) == 0 {
		return a.pull()
	}
	item := a.ahead[0]
	a.ahead[0], a.ahead = input.Item{}, a.ahead[1:]
	return item, true
}

// claimOf reads an item's claim, and reports one that cannot be read.
func (a *answerFile) claimOf(item input.Item) (c Claim, _ error) {
	switch {
	case item.Err != nil:
		c = unreadable("", "%v", item.Err)
	case !item.IsRecord:
		c = claimOfText(item.Text, a.extract)
	default:
		names, err := a.claimNames(item.Fields, placeOf(item))
		if err != nil {
			return c, err
		}
		if c = a.read(item.Fields, names); len(names) == 0 {
			c.Fault = "its record has no field with a claim"
		}
	}
	if c.Fault != "" {
		a.report(item.Place + ": " + c.Fault)
	}
	return c, nil
}
