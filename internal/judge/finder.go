package judge

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
)

// The names of the fields that hold a claim, unless --claim says which does.
var (
	usualNames = []string{"moves", "path"}
	// labelledNames are what label makes of those, when it writes its own answers under them.
	labelledNames = []string{"input_moves", "input_path"}
	// modelNames are those of a model's answer, and never of a dataset's own.
	modelNames = []string{
		"prediction", "pred", "response", "completion", "guess", "model_answer", "model_output", "model_prediction", "model_response",
	}
	// answerName is for a file of answers, where it may also be a name that a dataset has for what it expects.
	answerName = regexp.MustCompile(
		`^(?i:(model[_ -]?)?(answer|prediction|pred|output|result|response|completion|solution|guess|route|steps|(min|num)[_ -]?moves)s?)$`)
)

// A finder finds the claim among the fields of a record.
type finder struct {
	chosen  []string // by --claim
	extract *regexp.Regexp
	// isInDataset means that the records are those of the grids.
	isInDataset bool
	// used has the names that claims have been read from.
	used []string
}

func (f *finder) isOtherName(name string) bool {
	if f.isInDataset {
		return isOneOf(modelNames, name)
	}
	return answerName.MatchString(name)
}

// mayHoldClaim reports whether a field at the top of a record may be a claim, or lead to one.
func (f *finder) mayHoldClaim(name string) bool {
	if f.chosen != nil {
		return isOneOf(topNames(f.chosen...), name)
	}
	return isOneOf(usualNames, name) || f.isOtherName(name)
}

// claimNames returns the names of a record's fields that make its claim. It refuses a record that could be read in two ways.
func (f *finder) claimNames(fields []field.Field, place func() string) ([]string, error) {
	if f.chosen != nil {
		return slices.DeleteFunc(slices.Clone(f.chosen), func(name string) bool { return fieldAt(fields, name) == nil }), nil
	}
	var usual, others, labelled []string
	for _, name := range namesOf(fields) {
		switch {
		case isOneOf(usualNames, name):
			usual = append(usual, name)
		case isOneOf(labelledNames, name):
			labelled = append(labelled, name)
		case f.isOtherName(name):
			others = append(others, name)
		}
	}
	switch {
	case labelled != nil:
		advice := "to judge the claim that it had before, add " + claimFlags(labelled)
		if usual != nil {
			advice += "; to judge the labels, " + claimFlags(usual)
		}
		return nil, refuse(advice, "%s has %s, so it has been labelled, and its moves and path are snakeq's own", place(), quoted(labelled))
	case len(others) > 1, others != nil && usual != nil:
		advice := "name the claim's field, as in " + claimFlags(others[:1])
		if usual != nil {
			advice += ", or " + claimFlags(usual)
		}
		return nil, refuse(advice, "%s has several fields that could be the claim: %s", place(), quoted(append(usual, others...)))
	}
	return append(usual, others...), nil
}

func claimFlags(names []string) string { return "--claim " + strings.Join(names, " --claim ") }

// read returns the claim that the fields of some names make.
func (f *finder) read(fields []field.Field, names []string) (c Claim) {
	for _, name := range names {
		c = c.with(f.readField(name, fieldAt(fields, name)))
		if !isOneOf(f.used, name) {
			f.used = append(f.used, name)
		}
	}
	return c
}

func (f *finder) readField(name string, found *field.Field) Claim {
	switch {
	case found.Fault != "":
		return unreadable("", "%s %s", name, found.Fault)
	case found.Binary:
		return unreadable("", "%s is not text", name)
	case bytes.HasPrefix(found.JSON, []byte("[")):
		return f.readList(name, found.JSON)
	case bytes.HasPrefix(found.JSON, []byte("{")) && f.extract == nil:
		return f.readObject(name, found.JSON)
	}
	return claimOfText(string(field.Unquote(found.JSON)), f.extract)
}

// readObject takes an object's moves and path.
func (f *finder) readObject(name string, object []byte) (c Claim) {
	hasClaim := false
	for _, member := range partsOf(object) {
		if isOneOf(usualNames, member.Name) && member.JSON[0] != '{' {
			c, hasClaim = c.with(f.readField(member.Name, &member)), true
		}
	}
	if !hasClaim {
		return unreadable(string(object), "%s is an object without moves or path; --claim %[1]s.NAME leads into it", name)
	}
	return c
}

// readList takes the items for a route if each is one move. Longer ones may be samples, unless the list is called a path.
func (f *finder) readList(name string, list []byte) Claim {
	var route strings.Builder
	var first Claim
	items, areMoves := 0, true
	for item := range field.Items(list) {
		c := claimOfText(string(field.Unquote(item)), f.extract)
		if items++; items == 1 {
			first = c
		}
		areMoves = areMoves && c.Moves == nil && (len(c.Route) == 1 || c.Route != "" && strings.EqualFold(name, "path"))
		route.WriteString(c.Route)
	}
	switch {
	case items <= 1:
		return first
	case areMoves:
		return Claim{Route: route.String()}
	}
	return unreadable(string(list), "%s is a list, and not of single moves; --claim %[1]s.0 takes its first item", name)
}
