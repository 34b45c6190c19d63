package input

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/snakeq/snakeq/internal/input/rowpack"
)

// This file keeps a dataset from counting twice, or from lacking a part, because of what tools leave beside its files.

var (
	backupEnding = rowpack.Pattern(`(?i)(\.~\d+)?~$|\.(bak|backup|orig|old|save)(\.?\d+)?(\.gz|\.zst)?$`)
	// unfinishedEnding is that of a copy or a download under way. rclone and the AWS CLI add eight hex digits, and snakeq's drain a number.
	unfinishedEnding = rowpack.Pattern(`(?i)(\.[0-9a-f]{8})?\.(partial(\.\d+)?(\.jsonl)?|` +
		`part|filepart|tmp|temp|crdownload|download|incomplete)$`)
	hexEnding = rowpack.Pattern(`\.\d*[A-Fa-f][0-9A-Fa-f]*$`)
)

// mayBeLeftover spares most files the patterns.
func mayBeLeftover(name string) bool {
	return !hasGridEnding(name) || strings.Contains(name, ".partial")
}

// backupOf returns the name of the file that a name is the backup of, or "".
func backupOf(name string) string {
	if !mayBeLeftover(name) || !backupEnding().MatchString(name) {
		return ""
	}
	return backupEnding().ReplaceAllString(name, "")
}

// A standIn is a file that only stands for another. It is skipped if that is there, and else it is an error.
type standIn struct {
	original string // its name
	err      error
}

// standInOf returns the zero value for any other file.
func standInOf(name string) standIn {
	if !mayBeLeftover(name) {
		return standIn{}
	}
	if original, isPointer := strings.CutSuffix(name, ".dvc"); isPointer {
		return standIn{original, errors.New(`it is only a pointer of DVC, and its data is not beside it: fetch that with "dvc pull"`)}
	}
	ending := unfinishedEnding().FindString(name)
	if hex := hexEnding().FindString(name); ending == "" && len(hex) == len(".01234567") {
		ending = hex
	}
	original := strings.TrimSuffix(name, ending)
	if ending == "" || !hasGridEnding(original) && !isArchive(original) {
		return standIn{}
	}
	return standIn{original, errors.New("its name is that of an unfinished copy, and the whole file is not beside it: " +
		"finish the copy, leave it out with --exclude, or read it as it is with --include")}
}

// standInAt is standInOf for a file of a folder or an archive. It also reports whether the original would be read.
func (r *Reader) standInAt(p place, inIncluded bool) (s standIn, isWanted bool) {
	if s = standInOf(p.beneath); s.err == nil || r.includesByName(p) && !strings.HasSuffix(p.beneath, ".dvc") {
		return standIn{}, false
	}
	ending := len(p.beneath) - len(s.original)
	isWanted, _ = r.chooses(place{s.original, p.printed[:max(len(p.printed)-ending, 0)]}, inIncluded)
	return s, isWanted && !r.excludes(p)
}

// A tally has what an archive must remember of its members, since a tar shows them only once.
type tally struct {
	// read counts the members that have been read at or below each path, by its hash.
	read     map[uint64]int
	total    int
	standIns []memberStandIn
	outputs  []string // marked folders
}

type memberStandIn struct {
	standIn
	entry entry
}

// These bound a tally. Past them, a file that is there may be taken for missing.
const maxTallied, maxStandIns = 1 << 18, 10_000

func (t *tally) add(name string) {
	if t.read == nil {
		t.read = map[uint64]int{}
	}
	t.total++
	for name = path.Clean(name); name != "." && name != "/"; name = path.Dir(name) {
		if key := xxhash.Sum64String(name); t.read[key] > 0 || len(t.read) < maxTallied {
			t.read[key]++
		}
	}
}

func (t *tally) count(name string) int { return t.read[xxhash.Sum64String(path.Clean(name))] }

// endArchive reports what only all of an archive's members show.
func (s *reading) endArchive() error {
	t := s.members
	s.members = tally{}
	for _, m := range t.standIns {
		if t.count(m.original) > 0 {
			s.skip(s.nameOf(m.entry.member))
		} else if err := s.endEntry(m.entry, s.index, m.err); s.ended(err) {
			return cmp.Or(err, s.failure)
		}
	}
	for _, dir := range t.outputs {
		if n := t.count(dir); n > 0 && n < t.total {
			return fmt.Errorf("the archive has the output folder %.200q beside other files, so its grids may have come twice: "+
				"leave it out with --exclude", dir)
		}
	}
	return nil
}
