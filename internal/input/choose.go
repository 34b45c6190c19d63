package input

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// This file chooses by their names which files of a folder, and members of an archive, are read.

type globs []string

// parseGlobs cuts a list at the commas that are outside braces and brackets.
func parseGlobs(list string) (all globs, _ error) {
	start, depth := 0, 0
	for i := 0; i <= len(list) && list != ""; i++ {
		switch {
		case i == len(list) || list[i] == ',' && depth == 0:
			glob := strings.TrimSuffix(strings.TrimPrefix(list[start:i], "./"), "/")
			if glob == "" || !doublestar.ValidatePattern(glob) {
				return nil, fmt.Errorf("%q is not a list of globs, such as *.json,train/**", list)
			}
			all, start = append(all, glob), i+1
		case list[i] == '\\' && i+1 < len(list):
			i++
		case list[i] == '{' || list[i] == '[':
			depth++
		case list[i] == '}' || list[i] == ']':
			depth--
		}
	}
	return all, nil
}

// match reports whether a glob fits a path, or a folder on its way. One without a slash need only fit a name.
func (g globs) match(name string) bool {
	for name = path.Clean(name); len(g) > 0 && name != "." && name != "/"; name = path.Dir(name) {
		fits := func(glob string) bool {
			return doublestar.MatchUnvalidated(glob, name) || !strings.Contains(glob, "/") && doublestar.MatchUnvalidated(glob, path.Base(name))
		}
		if slices.ContainsFunc(g, fits) {
			return true
		}
	}
	return false
}

// A place is a file of a folder, or a member of an archive.
type place struct {
	beneath string // its path in that
	printed string // its path as rows and messages give it
}

// fit reports whether a glob fits a place, by either of its paths.
func (g globs) fit(p place) bool { return g.match(p.beneath) || g.matchPrinted(p.printed) }

// matchPrinted takes only the globs that begin as the path does. Others would fit the folders above the one that was named.
func (g globs) matchPrinted(name string) bool {
	name = path.Clean(filepath.ToSlash(name))
	top, _, _ := strings.Cut(name, "/")
	return slices.ContainsFunc(g, func(glob string) bool {
		glob = path.Clean(glob)
		isLiteral := name == glob || strings.Contains(glob, "/") && strings.HasPrefix(name, glob+"/") // a name may have brackets
		return isLiteral || strings.HasPrefix(glob, top+"/") && globs{glob}.match(name)
	})
}

func (r *Reader) excludes(p place) bool { return r.exclude.fit(p) }

// chooses reports whether a file is read, and whether Include has chosen it.
func (r *Reader) chooses(p place, inIncluded bool) (isRead, isIncluded bool) {
	name := p.beneath
	switch {
	case hidden(name) || r.excludes(p):
		return false, false
	case r.include.fit(p):
		return !notGrids(name) || r.includesByName(p), true
	}
	return !notGrids(name) && (len(r.include) == 0 || inIncluded || isArchive(name)), inIncluded
}

// includesByName reports whether Include has chosen a file itself, and not just its folder.
func (r *Reader) includesByName(p place) bool {
	return r.include.match(path.Base(p.beneath)) || slices.Contains(r.include, p.printed)
}

// choosesMembers reports whether the options may leave an archive without a member to read.
func (r *Reader) choosesMembers() bool { return len(r.include)+len(r.exclude) > 0 }

// hiddenFolders are those of macOS's archives, and those in which Hadoop and Spark keep unfinished files and logs.
var hiddenFolders = []string{"__MACOSX", "_temporary", "__magic", "_spark_metadata"}

// hidden reports whether any part of a slash-separated name is hidden.
func hidden(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(hiddenFolders, part) || strings.HasPrefix(part, ".") && part != "." && part != ".." {
			return true
		}
	}
	return false
}

var (
	otherExtensions = strings.Fields(".md .rst .yaml .yml .scen .toml .ini .cfg .xml .html .pdf .svg .log .lock .sh .cff .bib " +
		".crc .cls .cls2 .mp4")
	otherStems = strings.Fields("readme license licence copying notice authors changelog citation makefile requirements _success _metadata _common_metadata")
)

// notGrids reports whether a file's name says plainly that it holds no grids.
func notGrids(name string) bool {
	ext := extension(name)
	stem, _, _ := strings.Cut(strings.ToLower(path.Base(name)), ".")
	stem, _, _ = strings.Cut(stem, "-") // LICENSE-MIT
	prose := ext == ".txt" || !hasGridEnding(name)
	isCommitMarker := ext == "" && (strings.HasPrefix(stem, "_committed_") || strings.HasPrefix(stem, "_started_")) // of Databricks
	isNamedAsProse := prose && slices.Contains(otherStems, stem)
	return isCommitMarker || isNamedAsProse || backupOf(name) != "" || slices.Contains(otherExtensions, ext)
}
