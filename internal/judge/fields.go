package judge

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
)

// This file finds a record's fields by the names that flags give them.

// fieldAt returns the field that a name leads to, or nil. Its dots lead into objects and lists, unless a field has the whole name.
func fieldAt(fields []field.Field, name string) *field.Field {
	if found := field.Named(fields, name); found != nil {
		return found
	}
	first, rest, hasDot := strings.Cut(name, ".")
	outer := field.Named(fields, first)
	switch {
	case !hasDot || outer == nil:
		return nil
	case outer.Fault != "":
		return outer
	}
	return fieldAt(partsOf(outer.JSON), rest)
}

// maxItems is how far a dot leads into a list.
const maxItems = 10_000

// partsOf returns the members of an object, or the items of a list under their numbers. Any other value has none.
func partsOf(value []byte) (parts []field.Field) {
	switch {
	case bytes.HasPrefix(value, []byte("{")):
		for name, member := range field.Members(value) {
			parts = append(parts, field.Field{Name: name, JSON: member})
		}
	case bytes.HasPrefix(value, []byte("[")):
		for item := range field.Items(value) {
			parts = append(parts, field.Field{Name: strconv.Itoa(len(parts)), JSON: item})
			if len(parts) == maxItems {
				break
			}
		}
	}
	return parts
}

// topNames returns the names of the fields that fieldAt looks at first.
func topNames(names ...string) (top []string) {
	for _, name := range names {
		first, _, _ := strings.Cut(name, ".")
		top = append(top, name, first)
	}
	return top
}

func namesOf(fields []field.Field) []string {
	names := make([]string, len(fields))
	for i := range fields {
		names[i] = strings.TrimSpace(fields[i].Name)
	}
	return names
}

func textAt(fields []field.Field, name string) string {
	if found := fieldAt(fields, name); found != nil {
		return strings.TrimSpace(string(field.Unquote(found.JSON)))
	}
	return ""
}

func isOneOf(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
