package judge

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/snakeq/snakeq/internal/base/field"
	"github.com/snakeq/snakeq/internal/output/record"
)

// A key names the field that tells which grid a claim is for: in the claims, and in the grids' records.
type key struct {
	ofClaims, ofGrids string
	// orHash means that a claim or a grid without a value goes by its hash, as the rows of a mixed dataset need.
	orHash bool
}

var (
	idName = regexp.MustCompile(`^(?i:(.*[_ -])?(id|uid|uuid)|qid)$|[a-z]I[dD]$`)
	// idAliases are what harnesses and batch services call the id that they were given.
	idAliases = []string{"task_id", "custom_id"}
)

// parseKey reads the value of --join.
func parseKey(text string) key {
	ofClaims, ofGrids, _ := strings.Cut(text, "=")
	ofClaims = strings.TrimSpace(ofClaims)
	return key{ofClaims: ofClaims, ofGrids: cmp.Or(strings.TrimSpace(ofGrids), ofClaims)}
}

// usualKey returns the key that needs no flag, for claims with fields of these names.
func usualKey(names []string, first *record.Record) (_ key, found bool) {
	shared := slices.DeleteFunc(idNames(names), func(name string) bool { return valueInGrid(first, name) == "" })
	aliases := slices.DeleteFunc(idNames(names), func(name string) bool { return !isOneOf(idAliases, name) })
	hasHash := isOneOf(names, "hash")
	switch {
	case isOneOf(shared, "id"):
		return key{"id", "id", hasHash}, true
	case len(shared) == 1:
		return key{shared[0], shared[0], hasHash}, true
	case hasHash:
		return key{ofClaims: "hash", ofGrids: "hash"}, true
	case len(shared) > 1:
		return key{}, false
	case len(aliases) == 1 && first.ID != "":
		return key{ofClaims: aliases[0], ofGrids: "id"}, true
	}
	return key{ofClaims: "id", ofGrids: "id"}, isOneOf(names, "id") // later grids may have one
}

func idNames(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !idName.MatchString(name) })
}

// String says how the key joins.
func (k key) String() string {
	text := cmp.Or(k.ofClaims, "their first column")
	if !strings.EqualFold(k.ofClaims, k.ofGrids) {
		text += " to the grids' " + k.ofGrids
	}
	return text
}

func (k key) ofClaim(fields []field.Field) string {
	value := k.normal(textAt(fields, k.ofClaims))
	if value == "" && k.orHash {
		return strings.ToLower(textAt(fields, "hash"))
	}
	return value
}

func (k key) ofGrid(r *record.Record) string {
	value := k.normal(valueInGrid(r, k.ofGrids))
	if value == "" && k.orHash {
		return valueInGrid(r, "hash")
	}
	return value
}

// normal gives one spelling to a value that tools write in several.
func (k key) normal(value string) string {
	switch {
	case value == "":
		return ""
	case strings.EqualFold(k.ofGrids, "hash"):
		return strings.ToLower(value)
	case strings.EqualFold(k.ofGrids, "source"):
		return filepath.Clean(value)
	}
	// pandas writes 1 as 1.0 in a column with gaps.
	whole, fraction, hasPoint := strings.Cut(value, ".")
	if _, err := strconv.Atoi(whole); hasPoint && err == nil && fraction == "0" {
		return whole
	}
	return value
}

// valueInGrid prefers a field of the grid's own record to that of its row.
func valueInGrid(r *record.Record, name string) string {
	if own := textAt(r.Input.Fields, name); own != "" {
		return own
	}
	switch strings.ToLower(name) {
	case "id":
		return strings.TrimSpace(r.ID)
	case "source":
		return r.Source
	case "member":
		return r.Member
	case "index":
		return strconv.Itoa(r.Index)
	case "hash":
		if r.Answered() {
			return r.Hash.String()
		}
	}
	return ""
}
